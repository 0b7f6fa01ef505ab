// Package results writes and reads a results folder: Parquet tables and a manifest.
//
// [Create] claims a folder, [Folder.Log] streams each run's rows into it, and [Folder.Finish]
// publishes them with the table of runs. [Load] reads that table back. Package stats summarises
// it, and package report draws it.
package results
