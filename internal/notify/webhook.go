package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// shortestSigningKey is the least that Standard Webhooks allows, in bytes.
const shortestSigningKey = 24

// webhookPost signs the payload as Standard Webhooks does, so that any of its libraries can verify it.
func webhookPost(secret string, alert state.Alert, now time.Time) (post, error) {
	url, key, err := parseWebhookSecret(secret)
	if err != nil {
		return post{}, err
	}
	body, err := json.Marshal(NewPayload(alert))
	id, timestamp := messageID(alert), strconv.FormatInt(now.Unix(), 10)
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	return post{
		url: url, body: body,
		header: http.Header{
			"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp},
			"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
		},
		// 401, 403 and 404 are retried: they are what a key's rotation or a receiver's deployment looks like.
		permanent: []int{http.StatusBadRequest, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity},
	}, err
}

func parseWebhookSecret(secret string) (url string, key []byte, err error) {
	var fields struct{ URL, SigningKey string }
	if json.Unmarshal([]byte(secret), &fields) != nil {
		return "", nil, errors.New(`it must hold JSON, as {"url": …, "signingKey": …}`)
	}
	key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(fields.SigningKey), "whsec_"))
	if err != nil || len(key) < shortestSigningKey {
		return "", nil, fmt.Errorf("signingKey must be at least %d bytes in base64, with or without whsec_ in front", shortestSigningKey)
	}
	url = strings.TrimSpace(fields.URL)
	return url, key, CheckURL(url)
}

// messageID is the same for every attempt at one revision.
func messageID(alert state.Alert) string {
	hash := sha256.Sum256([]byte(alert.Key))
	return fmt.Sprintf("msg_%x_%d", hash[:16], alert.Revision)
}
