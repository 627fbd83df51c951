package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// consoleUser is a browser that has logged in to the console. It follows no redirect.
type consoleUser struct {
	site    string
	browser *http.Client
}

func signIn(ctx context.Context, running *service, location string) (consoleUser, error) {
	password, err := addFinanceUser(ctx, location)
	if err != nil {
		return consoleUser{}, fmt.Errorf("add a user of the console: %w", err)
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return consoleUser{}, err
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	u := consoleUser{site: "http://" + running.address, browser: &http.Client{Jar: jar, CheckRedirect: stay}}
	return u, u.visit(ctx, http.MethodPost, "/login", url.Values{"name": {"finance"}, "password": {password}}, http.StatusSeeOther)
}

func (u consoleUser) get(ctx context.Context, path string, status int) error {
	return u.visit(ctx, http.MethodGet, path, nil, status)
}

func (u consoleUser) visit(ctx context.Context, method, path string, form url.Values, status int) error {
	request, err := http.NewRequestWithContext(ctx, method, u.site+path, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := u.browser.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != status {
		return fmt.Errorf("the console answered %d at %s", response.StatusCode, path)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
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
