package process_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServiceOutlivesRestartsOfPostgreSQL(t *testing.T) {
	t.Parallel()
	c := startPostgres(t, t.TempDir())
	p := program{t, c.url()}
	load := startTraffic(t, p.serve(p.fullKey(), "--sandbox"))
	for i := range *crashes {
		load.awaitWrites(100)
		c.stop([]syscall.Signal{syscall.SIGQUIT, syscall.SIGINT}[i%2]) // a crash, or an orderly stop
		load.awaitRetries()
		c.start()
	}
	load.awaitWrites(100)
	load.audit(p)
}

func smallDisk(t *testing.T) string {
	folder := t.TempDir()
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=200m"); err != nil {
		t.Skipf("run as root to fill a small disk: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
	return folder
}

// fill takes all of a disk's room until callers are held up, and then gives it back.
func fill(t *testing.T, disk string, load *traffic) {
	filler, err := os.Create(filepath.Join(disk, "filler"))
	require.NoError(t, err)
	for block := make([]byte, 1<<16); err == nil; {
		_, err = filler.Write(block)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	load.awaitRetries()
	require.NoError(t, errors.Join(filler.Close(), os.Remove(filler.Name())))
}

func TestFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		disk := smallDisk(t)
		p := program{t, filepath.Join(disk, "books.db")}
		load := startTraffic(t, p.serve(p.fullKey(), "--sandbox"))
		for range 3 {
			load.awaitWrites(50)
			fill(t, disk, load)
		}
		load.awaitWrites(50)
		load.audit(p)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		disk := smallDisk(t)
		c := startPostgres(t, disk)
		p := program{t, c.url()}
		load := startTraffic(t, p.serve(p.fullKey(), "--sandbox"))
		load.awaitWrites(50)
		fill(t, disk, load)
		// With no room for its log PostgreSQL gives up, and needs whatever supervises it to start it again.
		c.stop(syscall.SIGQUIT)
		c.start()
		load.awaitWrites(50)
		load.audit(p)
	})
}

func TestFailoverUnderARunningServicePausesPayouts(t *testing.T) {
	t.Parallel()
	c := startPostgres(t, t.TempDir())
	p := program{t, c.url()}
	s := p.serve(p.fullKey(), "--sandbox")
	withdrawal := `{"reference":"w","account":"` + s.fundedAccount() + `","amount":300,"channel":"alipay","payee":{"account":"2088000000000042"}}`

	// A standby that is promoted starts a new timeline, as a recovery to a point in time does.
	c.stop(syscall.SIGINT)
	require.NoError(t, os.WriteFile(filepath.Join(c.data, "standby.signal"), nil, 0o644))
	c.start()
	for range 20 { // meanwhile the service must not settle on connections that can only read
		_, _ = s.try("POST", "/v1/withdrawals", withdrawal)
	}
	require.NoError(t, c.command("pg_ctl", "promote", "--wait").Run())

	var w answer
	eventually(t, func() bool {
		w, _ = s.try("POST", "/v1/withdrawals", withdrawal)
		return w.Number != ""
	})
	require.JSONEq(t, `"created"`, string(w.Status))
	s.call(200, "POST", "/v1/jobs/watch-recovery/run", "")
	require.Len(t, s.call(200, "GET", "/v1/recoveries?status=open", "").Items, 1)
}
