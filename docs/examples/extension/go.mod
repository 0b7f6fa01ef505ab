module example.com/extension

go 1.26.0
