package notifytest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/agentfleet/agentfleet/fleet"
)

// Push is what a browser's service worker would be handed.
type Push struct {
	Title, Body, Path, Tag, Signal, Deny string
	Open                                 []string
	// Subject is that of its VAPID token.
	Subject string `json:"-"`
}

// Subscription returns what a browser would send to have its pushes go to this receiver.
func (r *Receiver) Subscription() fleet.PushRequest {
	encode := base64.RawURLEncoding.EncodeToString
	return fleet.PushRequest{Endpoint: r.URL, P256dh: encode(r.key.PublicKey().Bytes()), Auth: encode(r.auth)}
}

// Push decrypts a request, and fails the test unless it keeps to RFCs 8030, 8291 and 8292 under the Host's key.
func (r Request) Push(key fleet.PushKey) (p Push) {
	r.receiver.t.Helper()
	if r.Header.Get("Content-Encoding") != "aes128gcm" || r.Header.Get("TTL") == "" || len(r.Body) > 4096 {
		r.receiver.t.Fatalf("a push of %d bytes came with %v", len(r.Body), r.Header)
	}
	text, err := r.decrypt()
	r.check("decrypt the push", err)
	r.check("read the push", json.Unmarshal(text, &p))
	p.Subject, err = r.subject(key.PublicKey)
	r.check("check the VAPID token", err)
	return p
}

func (r Request) subject(publicKey string) (string, error) {
	text, ok := strings.CutSuffix(r.Header.Get("Authorization"), ", k="+publicKey)
	if text, isVAPID := strings.CutPrefix(text, "vapid t="); ok && isVAPID {
		point, _ := base64.RawURLEncoding.DecodeString(publicKey) // the next line refuses what is left
		key, badKey := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), point)
		token, err := jwt.ParseSigned(text, []jose.SignatureAlgorithm{jose.ES256})
		if err != nil || badKey != nil {
			return "", errors.Join(err, badKey)
		}
		var claims jwt.Claims
		if err := token.Claims(key, &claims); err != nil {
			return "", err
		}
		if claims.Expiry == nil || time.Until(claims.Expiry.Time()) > 24*time.Hour {
			return "", errors.New("it must expire within a day")
		}
		return claims.Subject, claims.Validate(jwt.Expected{AnyAudience: jwt.Audience{r.receiver.origin}})
	}
	return "", errors.New("it does not name the Host's key")
}

func (r Request) decrypt() ([]byte, error) {
	const headerSize = 16 + 4 + 1 + 65
	if len(r.Body) < headerSize || r.Body[20] != 65 || len(r.Body)-headerSize > int(binary.BigEndian.Uint32(r.Body[16:])) {
		return nil, errors.New("it is not one record with the sender's key")
	}
	salt, theirs, ours := r.Body[:16], r.Body[21:headerSize], r.receiver.key
	sender, err := ecdh.P256().NewPublicKey(theirs)
	if err != nil {
		return nil, err
	}
	shared, err := ours.ECDH(sender)
	derive := func(secret, salt []byte, info string, length int) []byte {
		key, failed := hkdf.Key(sha256.New, secret, salt, info, length)
		err = errors.Join(err, failed)
		return key
	}
	material := derive(shared, r.receiver.auth, fmt.Sprintf("WebPush: info\x00%s%s", ours.PublicKey().Bytes(), theirs), 32)
	key, nonce := derive(material, salt, "Content-Encoding: aes128gcm\x00", 16), derive(material, salt, "Content-Encoding: nonce\x00", 12)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	padded, err := gcm.Open(nil, nonce, r.Body[headerSize:], nil)
	text, last := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
	if err == nil && !last {
		err = errors.New("it has no final delimiter")
	}
	return text, err
}
