package receipt

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
)

// A ServiceError is an error status from a receipt service.
type ServiceError struct {
	// Path is what was asked, under /api/v1/.
	Path   string
	Status int
	// Code is the service's own, such as "receipt_already_consumed", or empty if it gave none.
	Code string
}

func (e *ServiceError) Error() string {
	return fmt.Sprintf("the receipt service answered %s with status %d and %s", e.Path, e.Status, cmp.Or(e.Code, "no code"))
}

// Unwrap returns the code as a [Reason] if the service said no to the call. It
// returns nil if the service is down or busy, or does not know the API key.
func (e *ServiceError) Unwrap() error {
	switch {
	case e.Code == "", e.Status/100 != 4,
		e.Status == http.StatusUnauthorized, e.Status == http.StatusRequestTimeout, e.Status == http.StatusTooManyRequests:
		return nil
	}
	return Reason(e.Code)
}

// codePattern keeps a service's prose from reaching an agent as a code.
var codePattern = regexp.MustCompile(`^\w[\w.-]{0,79}$`)

// problemCode reads an error's code: its "code", or else the end of its RFC 9457 "type".
func problemCode(body []byte) string {
	problem := objectAsSent(body)
	if code := cmp.Or(problem.text("code"), path.Base(problem.text("type"))); codePattern.MatchString(code) {
		return code
	}
	return ""
}
