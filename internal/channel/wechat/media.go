package wechat

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/wechatpay-apiv3/wechatpay-go/core"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// uploadTimeout lets the largest file through a line of 1 Mbit/s.
const uploadTimeout = 90 * time.Second

// UploadMedia implements channel.Enroller.
func (c *Client) UploadMedia(ctx context.Context, file channel.MediaFile) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	var uploaded struct {
		MediaID string `json:"media_id"`
	}
	if err := c.call(ctx, request{path: "/v3/merchant/media/upload", file: &file, codes: mediaCodes}, &uploaded); err != nil {
		return "", err
	}
	if uploaded.MediaID == "" {
		return "", wire.Lacks("media_id")
	}
	return uploaded.MediaID, nil
}

// sendFile posts a request's file as a form. Only the part "meta" is signed, and it holds the file's hash.
func (c *Client) sendFile(ctx context.Context, address string, r request) (*core.APIResult, error) {
	// The file's own name is not sent: it often names a person, and its extension may be wrong.
	name := "file." + r.file.Extension
	hash := sha256.Sum256(r.file.Content)
	meta, err := json.Marshal(struct {
		Name string `json:"filename"`
		Hash string `json:"sha256"`
	}{name, hex.EncodeToString(hash[:])})
	if err != nil {
		return nil, fmt.Errorf("describe the file: %w", err)
	}

	const formOverhead = 1 << 10
	var body strings.Builder
	body.Grow(len(r.file.Content) + formOverhead)
	form := multipart.NewWriter(&body)
	if err := core.CreateFormField(form, "meta", "application/json", meta); err != nil {
		return nil, fmt.Errorf("write the file's description: %w", err)
	}
	if err := core.CreateFormFile(form, name, http.DetectContentType(r.file.Content), r.file.Content); err != nil {
		return nil, fmt.Errorf("write the file: %w", err)
	}
	if err := form.Close(); err != nil {
		return nil, fmt.Errorf("end the form: %w", err)
	}
	return core.NewClientWithValidator(c.files, askForKey(r.serial)).Upload(ctx, address, string(meta), body.String(), form.FormDataContentType())
}

// askForKey is the only way to make the SDK send Wechatpay-Serial with an upload. It checks nothing, since Client.call does.
type askForKey string

func (askForKey) Validate(context.Context, *http.Response) error { return nil }

func (serial askForKey) GetAcceptSerial(context.Context) (string, error) { return string(serial), nil }
