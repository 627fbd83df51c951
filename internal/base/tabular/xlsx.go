package tabular

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// We read workbooks ourselves, for two reasons. At an XML error, excelize ends the sheet early
// and reports nothing. It also holds the file, its styles and its strings in memory.

// parts are the members of an xlsx file, by partName.
type parts map[string]*zip.File

// partName normalises the name of a part. It ignores case and the kind of slash, as Excel does.
func partName(name string) string {
	return path.Clean("/" + strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

// workbookIndex says where a workbook keeps its tables.
type workbookIndex struct {
	sheets        []sheetPart
	sharedStrings string
	epoch         int64
}

type sheetPart struct{ name, part string }

// relation is a link from one part to another.
type relation struct{ kind, part string }

// readWorkbook visits each sheet of a workbook.
func (w *walk) readWorkbook(name reason.Reason, archive *zip.Reader) error {
	book, err := w.checkParts(name, archive)
	if err != nil {
		return err
	}
	index, err := book.index()
	if err != nil {
		return workbookError(name, err)
	}
	var shared sharedStrings
	defer shared.close()
	if book[index.sharedStrings] != nil {
		shared.loadErr = book.read(index.sharedStrings, shared.load)
	}
	for _, sheet := range index.sheets {
		if err := w.readSheet(memberOf.With(name, Shown(sheet.name)), book[sheet.part], &shared, index.epoch); err != nil {
			return err
		}
	}
	return nil
}

// checkParts unpacks every part once, so that a bad checksum or too large a file is refused before any row is given out.
func (w *walk) checkParts(name reason.Reason, archive *zip.Reader) (parts, error) {
	book := parts{}
	var otherBytes uint64
	for _, member := range archive.File {
		part := partName(member.Name)
		book[part] = member
		if !strings.HasPrefix(part, "/xl/worksheets/") && part != usualSharedStrings {
			otherBytes += min(member.UncompressedSize64, maxOtherParts+1) // a forged size must not overflow the sum
		}
		if otherBytes > maxOtherParts {
			return nil, BadFile(name, tooManyPictures.With(reason.Count(maxOtherParts>>20)))
		}
		err := w.readMember(name, member, func(r io.Reader) error {
			if _, err := io.Copy(io.Discard, r); err != nil {
				return readError(name, err)
			}
			return w.ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return book, nil
}

func (w *walk) readSheet(name reason.Reason, part *zip.File, shared *sharedStrings, epoch int64) error {
	if part == nil {
		return workbookError(name, sheetMissing.With().Err())
	}
	r, err := part.Open()
	if err != nil {
		return readError(name, err)
	}
	defer r.Close()
	rows, err := newSheetRows(name, r, shared)
	if err != nil {
		return err
	}
	return w.visitTable(&Table{Title: name, rows: rows, epoch: epoch})
}

func (p parts) read(name string, read func(io.Reader) error) error {
	if p[name] == nil {
		return partMissing.With(Shown(fmt.Sprintf("%.80s", name))).Err()
	}
	r, err := p[name].Open()
	if err != nil {
		return err
	}
	defer r.Close()
	return read(r)
}

// relations returns the links of a part, or with "/" of the whole file, by their ids.
func (p parts) relations(from string) (map[string]relation, error) {
	folder, file := path.Split(from)
	found := map[string]relation{}
	err := p.read(folder+"_rels/"+file+".rels", func(r io.Reader) error {
		x := newXMLStream(r)
		if err := x.enter("Relationships"); err != nil {
			return err
		}
		return x.children(func(link xml.StartElement) error {
			target := strings.ReplaceAll(attribute(link, "Target"), `\`, "/")
			if !path.IsAbs(target) {
				target = folder + target
			}
			found[attribute(link, "Id")] = relation{kind: path.Base(attribute(link, "Type")), part: partName(target)}
			return nil
		})
	})
	return found, err
}

// Where Excel puts these parts. Some writers do the same, and leave out the link.
const (
	usualWorkbook      = "/xl/workbook.xml"
	usualSharedStrings = "/xl/sharedstrings.xml"
)

// linkedPart returns the part that a link of the given kind leads to, or else the usual part.
func linkedPart(relations map[string]relation, kind, usual string) string {
	for _, r := range relations {
		if r.kind == kind {
			return r.part
		}
	}
	return usual
}

func (p parts) index() (workbookIndex, error) {
	root, err := p.relations("/")
	if err != nil {
		// The root links are needed only to find a workbook that is not in its usual place.
		if p[usualWorkbook] == nil {
			return workbookIndex{}, err
		}
	}
	main := linkedPart(root, "officeDocument", usualWorkbook)
	links, err := p.relations(main)
	if err != nil {
		return workbookIndex{}, err
	}
	index := workbookIndex{sharedStrings: linkedPart(links, "sharedStrings", usualSharedStrings), epoch: excelEpoch}
	err = p.read(main, func(r io.Reader) error { return index.read(newXMLStream(r), links) })
	return index, err
}

// read fills the index from workbook.xml. It stops after the list of sheets, because many defined names can follow.
func (index *workbookIndex) read(x *xmlStream, links map[string]relation) error {
	if err := x.enter("workbook"); err != nil {
		return notAWorkbook.With().Err()
	}
	depth := x.depth
	for {
		start, found, err := x.child(depth)
		switch {
		case err != nil:
			return err
		case !found:
			return noSheets.With().Err()
		case start.Name.Local == "workbookPr":
			from1904 := attribute(start, "date1904")
			if from1904 == "1" || from1904 == "true" {
				index.epoch = macEpoch
			}
		case start.Name.Local == "sheets":
			return x.children(func(sheet xml.StartElement) error {
				index.addSheet(attribute(sheet, "name"), links[attribute(sheet, "id")])
				return nil
			})
		}
	}
}

func (index *workbookIndex) addSheet(name string, link relation) {
	if link.kind != "chartsheet" && link.kind != "dialogsheet" { // they have no cells
		index.sheets = append(index.sheets, sheetPart{name, link.part})
	}
}

// workbookError words a fault in the structure of a workbook for the person who gave us the file.
func workbookError(place reason.Reason, err error) error {
	if isSpoolError(err) {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = endsEarly.With().Err()
	}
	return BadFile(place, damagedWorkbook.With(reason.Of(err)))
}
