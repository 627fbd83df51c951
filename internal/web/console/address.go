package console

import (
	"net/url"
	"strings"
)

// address joins a path and a query. Where there are several applications it names this one, so that the link can be shared.
func (v *visit) address(path string, query url.Values) string {
	address := url.URL{RawQuery: query.Encode()}
	if len(v.applications) > 1 && !query.Has("application") {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&application="+url.QueryEscape(v.application), "&")
	}
	return path + address.String()
}

// linkInApplication names the current application in a link to a record, since rules have the same version numbers in every application.
func (v *visit) linkInApplication(link string) string {
	if strings.Contains(link, "?") {
		return link
	}
	return v.address(link, nil)
}

// queryWith returns this visit's query with one parameter changed or, given "", left out.
func (v *visit) queryWith(name, value string) url.Values {
	query := url.Values{}
	for key, values := range v.query {
		if key != name && values[0] != "" {
			query[key] = values
		}
	}
	if value != "" {
		query.Set(name, value)
	}
	return query
}

// thisPageWith returns the address of this page, with one parameter changed.
func (v *visit) thisPageWith(name, value string) string {
	return v.address(v.r.URL.EscapedPath(), v.queryWith(name, value))
}

// localPath returns a path that a request gave, if it is on this site, and else the fallback.
func localPath(path, fallback string) string {
	if _, err := url.ParseRequestURI(path); err != nil {
		return fallback
	}
	// A browser reads "//host" as another site, and a backslash as a slash.
	leavesSite := !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`)
	if leavesSite {
		return fallback
	}
	return path
}
