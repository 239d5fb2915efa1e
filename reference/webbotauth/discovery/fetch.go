package discovery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// directory is one response, read in each format that an agent may ask for.
type directory struct {
	fetched, expires time.Time
	size             int
	readings         map[webbotauth.KeyFormat]reading
}

type reading struct {
	set *webbotauth.KeySet
	err error
}

func (d *directory) key(ctx context.Context, agent webbotauth.Agent, thumbprint string) (webbotauth.Key, error) {
	read, ok := d.readings[agent.Format]
	if !ok {
		return webbotauth.Key{}, fmt.Errorf("unknown key format %q", agent.Format)
	}
	if read.err != nil {
		return webbotauth.Key{}, read.err
	}
	key, err := read.set.Key(ctx, agent, thumbprint)
	key.Trust = webbotauth.TrustFetched
	return key, err
}

// fetch returns the response's header even when it fails, for Retry-After.
func (c *Client) fetch(url string) (*directory, http.Header, error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.config.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, nil, err
	}
	mediaTypes := []string{webbotauth.DirectoryMediaType}
	if request.URL.Path != webbotauth.DirectoryPath {
		mediaTypes = append(mediaTypes, "application/jwk-set+json", "application/json")
	}
	request.Header.Set("Accept", strings.Join(mediaTypes, ", "))
	request.Header.Set("Accept-Encoding", "identity")

	requested := c.config.Now()
	response, err := c.config.Transport.RoundTrip(request) // unlike http.Client, it follows no redirect
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close() //nolint:errcheck // nothing was written
	body, err := readBody(response, mediaTypes)
	if err != nil {
		return nil, response.Header, err
	}

	received := c.config.Now()
	read := func(format webbotauth.KeyFormat) (r reading) {
		if c.config.RequireProof {
			r.set, r.err = webbotauth.VerifyDirectory(url, response.Header, body, format, received)
		} else {
			r.set, r.err = webbotauth.ParseKeySet(body, format)
		}
		return r
	}
	jose, draft00 := read(webbotauth.JWKS), read(webbotauth.Directory00)
	if jose.err != nil && draft00.err != nil {
		return nil, response.Header, jose.err
	}
	return &directory{
		fetched:  requested,
		size:     len(body),
		expires:  received.Add(freshFor(response.Header, requested, received)),
		readings: map[webbotauth.KeyFormat]reading{webbotauth.JWKS: jose, webbotauth.Directory00: draft00},
	}, response.Header, nil
}

func readBody(response *http.Response, mediaTypes []string) ([]byte, error) {
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the status is %d, not 200", response.StatusCode)
	}
	contentType := strings.Join(response.Header.Values("Content-Type"), ", ")
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	if charset, stated := parameters["charset"]; stated && !strings.EqualFold(charset, "utf-8") {
		err = errors.ErrUnsupported
	}
	if err != nil || !slices.Contains(mediaTypes, mediaType) {
		return nil, fmt.Errorf("the media type is %q, not %s in UTF-8", contentType, strings.Join(mediaTypes, " or "))
	}
	if coding := strings.Join(response.Header.Values("Content-Encoding"), ", "); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, fmt.Errorf("the content coding is %q, which was not asked for", coding)
	}
	// One byte more than the limit is enough for the parser to refuse it.
	return io.ReadAll(io.LimitReader(response.Body, webbotauth.MaxKeySetBytes+1))
}
