package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

const maxMessage = 1000

var (
	disabledReasons = []string{"accessNotConfigured", "SERVICE_DISABLED", "BILLING_DISABLED"}
	existsReasons   = []string{"instanceAlreadyExists", "alreadyExists"}
	// The APIs have reported a busy resource and an exhausted quota as 400 and 403, as well as 409 and 429.
	laterReasons = []string{
		"operationInProgress", "CLUSTER_ALREADY_HAS_OPERATION", "rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED",
	}
	laterPhrases = []string{"per minute", "incompatible operation", "instance is not running"}
)

// Classify turns a client's error into a *cloud.Error that holds none of the secrets. It returns nil for nil.
func Classify(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	failure := explain(err)
	failure.Message = Cut(Scrub(failure.Message, secrets...))
	return &failure
}

func explain(err error) cloud.Error {
	if known, ok := errors.AsType[*cloud.Error](err); ok {
		return *known
	}
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		return cloud.Error{Fault: faultOf(reply), Message: describe(reply), Consumer: consumer(reply)}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return cloud.Error{Fault: cloud.Uncertain, Message: "the API did not answer: " + failed.Err.Error()}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return cloud.Error{Fault: cloud.Uncertain, Message: "the API did not answer: " + err.Error()}
	}
	// A decoder's error may quote the reply, which may be a secret.
	return cloud.Error{Fault: cloud.Uncertain, Message: fmt.Sprintf("the API's reply could not be read (%T)", err)}
}

// consumer returns the project in which the API is disabled, if the reply names that project.
func consumer(reply *googleapi.Error) string {
	for _, detail := range reply.Details {
		if info := diff.Object(detail); info["reason"] == "SERVICE_DISABLED" {
			return strings.TrimPrefix(diff.Text(schema.Get(info, "metadata.consumer")), "projects/")
		}
	}
	return ""
}

func faultOf(reply *googleapi.Error) cloud.Fault {
	code := reply.Code
	switch {
	case code < 400, code >= 499, code == http.StatusRequestTimeout:
		return cloud.Uncertain
	case code == http.StatusTooManyRequests:
		return cloud.Later
	case reply.Message == "" && len(reply.Errors) == 0:
		// The API always gives a message, so this response came from an intermediary, such as a proxy.
		return cloud.Uncertain
	case code == http.StatusNotFound:
		return cloud.NotFound
	case HasReason(reply, disabledReasons...):
		return cloud.Disabled
	case HasReason(reply, existsReasons...):
		return cloud.Refused
	case code == http.StatusConflict, code == http.StatusPreconditionFailed, HasReason(reply, laterReasons...),
		slices.ContainsFunc(laterPhrases, func(phrase string) bool { return strings.Contains(reply.Message, phrase) }):
		return cloud.Later
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return cloud.Denied
	}
	return cloud.Refused
}

func describe(reply *googleapi.Error) string {
	status := strings.Join(append([]string{"HTTP", strconv.Itoa(reply.Code)}, reasons(reply)...), " ")
	if reply.Message == "" {
		return status
	}
	return reply.Message + " (" + status + ")"
}

// HasReason reports whether a client's error gives one of the reasons, in the older form or as an ErrorInfo.
func HasReason(err error, wanted ...string) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	return ok && slices.ContainsFunc(reasons(reply), func(reason string) bool { return slices.Contains(wanted, reason) })
}

func reasons(reply *googleapi.Error) []string {
	var all []string
	for _, item := range reply.Errors {
		all = append(all, item.Reason)
	}
	for _, detail := range reply.Details {
		if reason, ok := diff.Object(detail)["reason"].(string); ok {
			all = append(all, reason)
		}
	}
	return all
}

// Failure returns an error that a client detects itself, as opposed to one that the API reports.
func Failure(fault cloud.Fault, format string, args ...any) error {
	return &cloud.Error{Fault: fault, Message: Cut(fmt.Sprintf(format, args...))}
}

// Cut truncates a message from an API, because records store such messages.
func Cut(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxMessage)], "") }

// Scrub removes secrets from text, however a server may have quoted them.
func Scrub(text string, secrets ...string) string {
	var pairs []string
	for _, secret := range secrets {
		inJSON, _ := json.Marshal(secret) // A string always encodes.
		inGo := strconv.Quote(secret)
		encodings := []string{
			string(inJSON[1 : len(inJSON)-1]), inGo[1 : len(inGo)-1], url.QueryEscape(secret), url.PathEscape(secret), secret, strings.TrimSpace(secret),
		}
		for _, encoded := range encodings {
			if encoded != "" {
				pairs = append(pairs, encoded, "[redacted]")
			}
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
