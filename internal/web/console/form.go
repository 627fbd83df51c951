package console

import (
	"cmp"
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// form reads what was entered. It keeps the first mistake, so that a request can be built in one expression and checked once.
type form struct {
	values    url.Values
	file      *multipart.FileHeader
	reference string // the same for every copy of this form, and one record
	err       error
}

// maxLine is the API's limit on reasons and remarks. Longer fields have schemas of their own.
const maxLine = 256

// readForm reads a body of at most so many bytes. A large upload waits on disk until the visit ends.
func (v *visit) readForm(limit int64) (*form, error) {
	if limit > maxForm {
		if err := api.Uploading(v.ctx); err != nil {
			return nil, err
		}
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := v.r.ParseMultipartForm(maxForm)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fault.BadField("file", "may be %d MiB at most", max(limit>>20, 1))
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, fault.BadField("form", "did not arrive whole; send it again")
	}
	f := &form{values: v.r.PostForm}
	if upload := v.r.MultipartForm; upload != nil {
		context.AfterFunc(v.ctx, func() { _ = upload.RemoveAll() })
		if files := upload.File["file"]; len(files) == 1 {
			f.file = files[0]
		}
	}
	return f, checkText(f.values)
}

func (f *form) reject(name, format string, args ...any) {
	f.err = cmp.Or[error](f.err, fault.BadField(name, format, args...))
}

// check refuses what the browser should have: a missing answer, or one that was not offered.
func (f *form) check(fields []field) error {
	for _, field := range fields {
		given := f.text(field.name)
		switch {
		case field.kind == fileInput:
			if f.file == nil {
				f.reject(field.name, "is required")
			}
		case given == "" && !field.isOptional:
			f.reject(field.name, "is required")
		case given != "" && field.kind == selectInput && !slices.ContainsFunc(field.options, func(o option) bool { return o.value == given }):
			f.reject(field.name, "is none of the choices")
		case (field.name == reasonField.name || field.name == evidenceField.name) && len([]rune(given)) > maxLine:
			f.reject(field.name, "may have %d characters at most", maxLine)
		}
	}
	return f.err
}

// valid returns the form's first mistake, or else what the API would object to in the request made of it.
func valid[R any](f *form, request R) error { return cmp.Or(f.err, api.Check(request)) }

func (f *form) text(name string) string { return strings.TrimSpace(f.values.Get(name)) }

func (f *form) reason() string { return f.text(reasonField.name) }

func (f *form) ticked(name string) bool { return f.text(name) != "" }

// A comma counts only between thousands: "12,5" is a slip, and not 125.
var grouped = regexp.MustCompile(`^-?\d{1,3}(,\d{3})+(\.\d*)?$`)

// decimal reads a number, with or without its unit's sign, as a count of 10^-places. Nothing is 0.
func (f *form) decimal(name, text, sign string, places int, example string) int64 {
	if text = strings.TrimSpace(strings.Replace(width.Fold.String(text), sign, "", 1)); text == "" {
		return 0
	}
	if grouped.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	n, err := money.ParseDecimal(text, places)
	if err != nil {
		f.reject(name, "must be %s", example)
	}
	return n
}

func (f *form) yuanIn(name, text string) money.Fen {
	return money.Fen(f.decimal(name, text, "¥", 2, "yuan with up to two decimals, such as 1200.50"))
}

func (f *form) percentIn(name, text string) money.Rate {
	return money.Rate(f.decimal(name, text, "%", 2, "a percentage with up to two decimals, such as 0.6"))
}

func (f *form) yuan(name string) money.Fen { return f.yuanIn(name, f.text(name)) }

// amount is money to be moved. A request takes 0 for "not given", so a zero that was typed must not reach it.
func (f *form) amount() money.Fen {
	amount := f.yuan("amount")
	if amount == 0 && f.text("amount") != "" {
		f.reject("amount", "must not be zero")
	}
	return amount
}

func (f *form) percent(name string) money.Rate { return f.percentIn(name, f.text(name)) }

func (f *form) count(name string) int {
	return int(f.decimal(name, f.text(name), "", 0, "a whole number"))
}

func (f *form) time(name string) time.Time {
	if f.text(name) == "" {
		return time.Time{}
	}
	t, err := time.ParseInLocation(localTime, f.text(name), clock.Beijing)
	if err != nil || t.Year() < 1971 || t.Year() > 9998 {
		f.reject(name, "must be a day and a time")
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
		if field.kind == fileInput {
			kept.Set(field.name, strings.ToValidUTF8(f.file.Filename, "?"))
		} else if field.kind != passwordInput && field.kind != hiddenInput && field.name != reasonField.name && f.text(field.name) != "" {
			kept[field.name] = f.values[field.name]
		}
	}
	return kept
}
