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
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// directory is one response.
type directory struct {
	fetched, expires time.Time
	size             int
	// caching holds the fields that say how long to keep the response, and how to revalidate it.
	caching http.Header
	// readings parse the body, each in its format, when an agent first asks for that.
	readings map[webbotauth.KeyFormat]func() (*webbotauth.KeySet, error)
}

func (d *directory) key(ctx context.Context, agent webbotauth.Agent, thumbprint string) (webbotauth.Key, error) {
	read, ok := d.readings[agent.Format]
	if !ok {
		return webbotauth.Key{}, fmt.Errorf("unknown key format %q", agent.Format)
	}
	set, err := read()
	if err != nil {
		return webbotauth.Key{}, err
	}
	key, err := set.Key(ctx, agent, thumbprint)
	key.Trust = webbotauth.TrustFetched
	return key, err
}

// fetch revalidates last, unless that is nil. It returns the response's header even when it fails, for Retry-After.
func (c *Client) fetch(url string, last *directory) (*directory, http.Header, error) {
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
	// A proof expires though its set stays the same, so it is always fetched anew.
	conditional := last != nil && !c.config.RequireProof && askIfChanged(request.Header, last.caching)

	requested := c.config.Now()
	response, err := c.config.Transport.RoundTrip(request) // unlike http.Client, it follows no redirect
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close() //nolint:errcheck // nothing was written

	var d directory
	if conditional && response.StatusCode == http.StatusNotModified {
		d = *last
	} else if d, err = c.read(url, response, mediaTypes); err != nil {
		return nil, response.Header, err
	}
	received := c.config.Now()
	d.caching = updateCaching(d.caching, response.Header)
	d.fetched, d.expires = requested, received.Add(max(freshFor(d.caching, requested, received), minLifetime))
	return &d, response.Header, nil
}

// read fails for a response that is a key set in no format.
func (c *Client) read(url string, response *http.Response, mediaTypes []string) (directory, error) {
	body, err := readBody(response, mediaTypes)
	if err != nil {
		return directory{}, err
	}
	d := directory{size: len(body), readings: map[webbotauth.KeyFormat]func() (*webbotauth.KeySet, error){}}
	header, received := response.Header, c.config.Now()
	for _, format := range []webbotauth.KeyFormat{webbotauth.JWKS, webbotauth.JOSE, webbotauth.Directory00} {
		d.readings[format] = sync.OnceValues(func() (*webbotauth.KeySet, error) {
			if c.config.RequireProof {
				return webbotauth.VerifyDirectory(url, header, body, format, received)
			}
			return webbotauth.ParseKeySet(body, format)
		})
	}
	_, err = d.readings[webbotauth.JWKS]() // which admits all that the others do
	return d, err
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
