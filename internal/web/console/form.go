package console

import (
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// form reads what was entered. It keeps the first mistake, so that a request can be built in one expression and checked once.
type form struct {
	values    url.Values
	files     map[string]*multipart.FileHeader // by their fields' names
	reference string                           // the idempotency key for the current record; every copy of this form has the same
	err       error
}

// maxLine is the API's limit on reasons and remarks. Longer fields have schemas of their own.
const maxLine = 256

// readForm reads a form that has no files.
func (v *visit) readForm(limit int64) (*form, error) { return v.readFormWithFiles(limit, limit) }

// readFormWithFiles reads a body of at most limit bytes. Files beyond inMemory bytes are kept on disk until the request ends.
func (v *visit) readFormWithFiles(limit, inMemory int64) (*form, error) {
	if limit > maxForm {
		if err := api.Uploading(v.ctx); err != nil {
			return nil, err
		}
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := v.r.ParseMultipartForm(inMemory)
	if errors.Is(err, http.ErrNotMultipart) {
		err = nil // a URL-encoded form has been parsed all the same
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fault.BadField("file", fileTooLarge.With(reason.Count(max(limit>>20, 1))))
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "invalid_request", formCutOff.With())
	}
	f := &form{values: v.r.PostForm, files: map[string]*multipart.FileHeader{}}
	if upload := v.r.MultipartForm; upload != nil {
		context.AfterFunc(v.ctx, func() { _ = upload.RemoveAll() })
		for name, files := range upload.File {
			if len(files) == 1 {
				f.files[name] = files[0]
			}
		}
	}
	return f, checkText(f.values)
}

// reject notes a mistake in a field, unless an earlier one has been noted.
func (f *form) reject(name string, why reason.Reason) {
	if f.err == nil {
		f.err = fault.BadField(name, why)
	}
}

// check repeats the browser's own checks. It refuses a missing answer, one that was not offered, and one that is too long.
func (f *form) check(fields []field) error {
	for _, field := range fields {
		given := f.text(field.name)
		isOneLine := field.name == reasonField.name || field.name == evidenceField.name
		switch {
		case field.kind == fileInput:
			if f.files[field.name] == nil && !field.isOptional {
				f.reject(field.name, noFileChosen.With())
			}
		case given == "" && !field.isOptional:
			f.reject(field.name, leftEmpty.With())
		case given != "" && field.kind == selectInput && !field.offers(given):
			f.reject(field.name, notOffered.With())
		case isOneLine && utf8.RuneCountInString(given) > maxLine:
			f.reject(field.name, lineTooLong.With(reason.Count(maxLine)))
		}
	}
	return f.err
}

// validate returns the form's first mistake, or else what the API would object to in the request made of it.
func validate[R any](f *form, request R) error {
	if f.err != nil {
		return f.err
	}
	return api.Check(request)
}

func (f *form) text(name string) string { return strings.TrimSpace(f.values.Get(name)) }

// file is the upload of a form that has only one.
func (f *form) file() *multipart.FileHeader { return f.files["file"] }

func (f *form) fileName() string { return strings.ToValidUTF8(f.file().Filename, "?") }

func (f *form) reason() string { return f.text(reasonField.name) }

func (f *form) ticked(name string) bool { return f.text(name) != "" }

// decimal reads a number as a count of 10^-places, so "1.5" with two places is 150. An empty text is 0.
func (f *form) decimal(name, typed string, unit *regexp.Regexp, places int, ifMalformed reason.Entry) int64 {
	text := plainDecimal(typed, unit)
	if text == "" {
		return 0
	}
	n, err := money.ParseDecimal(text, places)
	if err != nil {
		f.reject(name, ifMalformed.With())
	}
	return n
}

func (f *form) yuanIn(name, text string) money.Fen {
	return money.Fen(f.decimal(name, text, inYuan, 2, notYuan))
}

func (f *form) percentIn(name, text string) money.Rate {
	return money.Rate(f.decimal(name, text, inPercent, 2, notPercentage))
}

func (f *form) yuan(name string) money.Fen { return f.yuanIn(name, f.text(name)) }

// amount reads the money to be moved. It refuses a typed zero, because to the services 0 means "not given", which can mean all of it.
func (f *form) amount() money.Fen {
	amount := f.yuan("amount")
	if amount == 0 && f.text("amount") != "" {
		f.reject("amount", typedZero.With())
	}
	return amount
}

func (f *form) percent(name string) money.Rate { return f.percentIn(name, f.text(name)) }

func (f *form) count(name string) int {
	return int(f.decimal(name, f.text(name), inNoUnit, 0, notWholeNumber))
}

func (f *form) time(name string) time.Time {
	if f.text(name) == "" {
		return time.Time{}
	}
	t, err := time.ParseInLocation(localTime, f.text(name), clock.Beijing)
	if err != nil {
		f.reject(name, notDayAndTime.With())
		return time.Time{}
	}
	if !web.Storable(t) {
		f.reject(name, notDayAndTime.With())
	}
	return t
}

// filled returns fields with what was entered in them. No password is ever sent back.
func (f *form) filled(fields []field) []field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		if field.kind != passwordInput {
			fields[i].value = strings.Join(f.values[field.name], ",")
		}
	}
	return fields
}

// entered is what the audit log keeps of the form.
func (f *form) entered(fields []field) url.Values {
	kept := url.Values{}
	for _, field := range fields {
		switch {
		case field.kind == fileInput:
			kept.Set(field.name, f.fileName())
		case field.kind == passwordInput, field.kind == hiddenInput, field.isPersonal:
		// These hold secrets or personal data.
		case field.name == reasonField.name:
		// The audit log has a column of its own for the reason.
		case f.text(field.name) != "":
			kept[field.name] = f.values[field.name]
		}
	}
	return kept
}
