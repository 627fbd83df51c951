package api

import (
	"context"
	"io"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFifthWorkbookIsTurnedAway(t *testing.T) {
	instance := newLoad(0)
	// Each download is begun while those before it are being written.
	var download func(depth int) (reached int, err error)
	download = func(depth int) (int, error) {
		call := &request{load: instance}
		defer call.fileSlot.release()
		ctx := context.WithValue(t.Context(), requestKey{}, call)
		if err := Downloading(ctx); err != nil {
			return depth, err
		}
		reached := depth
		_, err := SendFile(ctx, httptest.NewRecorder(), "journal.xlsx", func(io.Writer) (err error) {
			reached, err = download(depth + 1)
			return err
		})
		return reached, err
	}
	reached, err := download(1)
	require.ErrorIs(t, err, errOverloaded)
	require.Equal(t, 5, reached)
	require.Zero(t, instance.downloads.used.Load())
}
