package hugepage

import "golang.org/x/sys/unix"

func request(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) } // a refusal only costs time
