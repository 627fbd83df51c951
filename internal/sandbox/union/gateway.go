package union

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// object is JSON on its way to the wire.
type object = map[string]any

// serve answers with HTTP 200 whatever the gateway has to say.
func serve(gateway func(context.Context, url.Values) (object, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		reply, err := gateway(r.Context(), r.Form)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json;charset=UTF-8")
		_ = json.NewEncoder(w).Encode(reply) // the caller has gone
	}
}

// authentic checks the fields that every call has. Its time is the wall's.
func authentic(form url.Values, version string) bool {
	const tolerance = 10 * time.Minute
	sent, err := time.ParseInLocation(time.DateTime, form.Get("timestamp"), clock.Beijing)
	if err != nil {
		return false
	}
	fresh := time.Since(sent).Abs() <= tolerance
	wellFormed := form.Get("v") == version && form.Get("format") == "json" && form.Get("sign_method") == "md5"
	signed := form.Get("app_key") == AppKey && form.Get("sign") == signature(form)
	return fresh && wellFormed && signed
}

// signature is worked out here and not by the clients' code, so that each checks the other.
func signature(form url.Values) string {
	text := AppSecret
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if name != "sign" {
			text += name + form.Get(name)
		}
	}
	return fmt.Sprintf("%X", md5.Sum([]byte(text+AppSecret)))
}

// stamp spells a time as both networks do.
func stamp(t time.Time) string { return t.In(clock.Beijing).Format(time.DateTime) }

// id writes an id as a JSON number where it can be one, as the networks do.
func id(text string) any {
	if strings.HasPrefix(text, "0") { // a number would lose the leading zero
		return text
	}
	n, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 64)
	if err != nil {
		return text
	}
	return n
}
