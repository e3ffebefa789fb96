package tuning

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/remote"
	"github.com/sparktune/sparktune/internal/store"
)

const (
	noticeLimit = 3 * time.Second
	// A notice that fails is tried again by a later command, after retryAfter and for up to noticeLife.
	retryAfter, noticeLife = time.Minute, 24 * time.Hour
)

// notice is what the webhook is sent.
type notice struct {
	job.Decision
	Name string `json:"name"`
	// Text is what a chat's incoming webhook shows.
	Text string `json:"text"`
}

// webhook is nil if none is set. Its address is a secret, and so is kept out of the store and of messages.
func (s *Service) webhook() (*url.URL, error) {
	if s.Getenv("SPARKTUNE_WEBHOOK") == "" {
		return nil, nil
	}
	address, err := url.Parse(s.Getenv("SPARKTUNE_WEBHOOK"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("SPARKTUNE_WEBHOOK must be a URL that starts with http:// or https://")
	}
	return address, nil
}

// announce sends the notices that are due, whichever host's decisions they are.
func (s *Service) announce(db *store.Store) {
	address, err := s.webhook()
	if address != nil {
		err = doWithin(noticeLimit, func(ctx context.Context) error {
			for {
				now := s.Now()
				decision, err := db.TakeNotice(ctx, now.Add(-noticeLife), now, now.Add(retryAfter))
				if decision == nil || err != nil {
					return nil // If the store is at fault, that has been said.
				}
				if now.Sub(decision.At) < noticeLife {
					err = s.send(ctx, db, address, *decision)
				}
				if err != nil {
					return err
				}
				if err := db.EndNotice(ctx, decision.ID); err != nil {
					return err
				}
			}
		})
	}
	if err != nil {
		s.Notify("a notice could not be sent to the webhook, and will be tried again: " + err.Error())
	}
}

func (s *Service) send(ctx context.Context, db *store.Store, address *url.URL, decision job.Decision) error {
	about, err := db.Job(ctx, decision.JobID)
	if err != nil {
		return err
	}
	// A chat would read a name such as <!channel> or @all as a command.
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b").Replace("sparktune: " + headline(about.Name, decision))
	body, _ := json.Marshal(notice{decision, about.Name, text})
	transport, err := remote.Site{Getenv: s.Getenv}.Transport(ctx)
	if err != nil {
		return err
	}
	answer, err := remote.Request{Method: http.MethodPost, URL: address, Body: string(body)}.Send(ctx, transport)
	if err != nil {
		return err
	}
	return answer.Close()
}
