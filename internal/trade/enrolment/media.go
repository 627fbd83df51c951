package enrolment

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// WeChat's limits on a file.
const (
	MaxPicture = 5 << 20
	MaxPDF     = 15 << 19 // 7.5 MiB
)

// Media is a file that WeChat has been given.
type Media struct {
	MediaID string `json:"media_id" doc:"Put it in an application. It does not expire, and is good only at this merchant account." example:"H1ihR9JUtVj-J7CJqBUY5ZOrG_Je75H"`
}

// Upload passes a picture or a PDF to WeChat, and keeps nothing of it. A refusal is about the field "file".
func (s *Service) Upload(ctx context.Context, merchantAccount string, content []byte) (Media, error) {
	platform, err := s.choosePlatform(merchantAccount)
	if err != nil {
		return Media{}, err
	}
	extension, err := extensionOf(content)
	if err != nil {
		return Media{}, err
	}
	id, err := platform.UploadMedia(ctx, channel.MediaFile{Extension: extension, Content: content})
	if refusal := refusalOf(err, theFile.With()); refusal != nil {
		return Media{}, refusal.On("file")
	}
	if err != nil {
		return Media{}, fault.New(fault.Unavailable, "enrolment_unanswered", uploadUnanswered.With(reason.Of(err)))
	}
	return Media{MediaID: id}, nil
}

var extensions = map[string]string{"image/jpeg": "jpg", "image/png": "png", "image/bmp": "bmp", "application/pdf": "pdf"}

// extensionOf goes by a file's content, since a telephone often saves another format under the name of a JPG.
func extensionOf(content []byte) (string, error) {
	mediaType := http.DetectContentType(content)
	extension := extensions[mediaType]
	switch {
	case len(content) == 0:
		return "", badFile(fileEmpty.With())
	case isHEIC(content):
		return "", badFile(fileWrongFormat.With(reason.Text("HEIC/AVIF")))
	case mediaType == "image/webp":
		return "", badFile(fileWrongFormat.With(reason.Text("WebP")))
	case extension == "":
		return "", badFile(fileNotAPicture.With())
	case extension == "pdf" && len(content) > MaxPDF:
		return "", badFile(pdfTooLarge.With())
	case extension != "pdf" && len(content) > MaxPicture:
		return "", badFile(pictureTooLarge.With())
	}
	return extension, nil
}

func badFile(problem reason.Reason) error {
	return fault.Refuse("unusable_picture", problem).On("file")
}

// isHEIC looks for the box with which HEIF and AVIF files begin, and for their brands.
func isHEIC(content []byte) bool {
	if len(content) < 12 || !bytes.Equal(content[4:8], []byte("ftyp")) {
		return false
	}
	return slices.Contains([]string{"heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1", "avif"}, string(content[8:12]))
}
