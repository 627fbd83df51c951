package main

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These are what the bill, reconcile and import commands say themselves.
var (
	noSuchFile = reason.Define("command.no_such_file", "open {path}: no such file or directory", "找不到文件 {path}，请核对路径")
	fileDenied = reason.Define("command.file_denied", "open {path}: permission denied", "没有权限读取 {path}")
	isFolder   = reason.Define("command.is_folder",
		"{path} is a directory: name a file in it",
		"{path} 是文件夹，请指定其中的文件")
	badDays = reason.Define("command.bad_days",
		"--from takes a day such as 2024-01-31, and --to that day or a later one",
		"--from 须是 2024-01-31 这样的日期，--to 须是同一天或更晚的日期")
	wouldOverwrite = reason.Define("command.would_overwrite",
		"--xlsx {path} would overwrite a file that is being compared",
		"--xlsx {path} 会覆盖正在比对的文件，请换一个文件名")
	workbookNotSaved = reason.Define("command.workbook_not_saved",
		"--xlsx {path}: {problem}",
		"无法写入 --xlsx {path}：{problem}")
	notRegularFile = reason.Define("command.not_regular_file", "is not a regular file", "它不是普通文件")
	noSuchFolder   = reason.Define("command.no_such_folder", "its directory does not exist", "所在的文件夹不存在")
	noBooksYet     = reason.Define("command.no_books_yet",
		"{database} does not exist yet, so the file is checked against empty books.",
		"{database} 还不存在，因此按空账本检查该文件。")
	rowsRead    = reason.Define("command.rows_read", "{file}: {rows} rows read", "{file}：已读取 {rows} 行")
	rowsChecked = reason.Define("command.rows_checked",
		"{file}: {rows} of {total} rows checked",
		"{file}：已检查 {rows} 行，共 {total} 行")
	rowsImported = reason.Define("command.rows_imported",
		"{file}: {rows} of {total} rows imported",
		"{file}：已导入 {rows} 行，共 {total} 行")
)
