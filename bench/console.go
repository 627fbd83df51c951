package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// signIn logs in to the console, and returns the call that loads its overview.
func signIn(ctx context.Context, running *service, location string) (call, error) {
	password, err := addFinanceUser(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("add a user of the console: %w", err)
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	browser := &http.Client{Jar: jar}
	visit := func(method, path string, form url.Values) error {
		request, err := http.NewRequestWithContext(ctx, method, "http://"+running.address+path, strings.NewReader(form.Encode()))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := browser.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK || response.Request.URL.Path != "/" {
			return fmt.Errorf("the console answered %d at %s", response.StatusCode, response.Request.URL.Path)
		}
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	overview := func(int, *mathrand.Rand) (int, error) { return 1, visit(http.MethodGet, "/", nil) }
	return overview, visit(http.MethodPost, "/login", url.Values{"name": {"finance"}, "password": {password}})
}

func addFinanceUser(ctx context.Context, location string) (password string, err error) {
	d, err := db.Open(ctx, location, clock.Wall{})
	if err != nil {
		return "", err
	}
	defer d.Close()
	users := &user.Service{DB: d, Wall: clock.Wall{}}
	temporary, err := users.Create(ctx, "bench", "finance", user.Finance)
	if err != nil {
		return "", err
	}
	finance, err := users.Find(ctx, "finance")
	if err != nil {
		return "", err
	}
	password = rand.Text()
	return password, users.ChangePassword(ctx, finance, temporary, password)
}
