package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// A Client calls a daemon. It holds no connection between calls.
type Client struct {
	// Dial opens the connection for one call.
	Dial func(context.Context) (io.ReadWriteCloser, error)
	// User is the account to act for, which only an administrator may choose.
	User string
}

// NewClient returns a client of the daemon at address.
func NewClient(address string) *Client {
	return &Client{Dial: func(ctx context.Context) (io.ReadWriteCloser, error) { return dial(ctx, address) }}
}

// Find returns a client of whichever daemon is running at each call: the one that holds dataDir
// if that is given, and otherwise the user's own or, failing that, the service.
func Find(dataDir string) *Client {
	if dataDir != "" {
		return NewClient(PrivateAddress(dataDir))
	}
	return &Client{Dial: func(ctx context.Context) (io.ReadWriteCloser, error) {
		if dir, err := PrivateDir(); err == nil {
			if conn, err := dial(ctx, PrivateAddress(dir)); err == nil {
				return conn, nil
			}
		}
		return dial(ctx, ServiceAddress())
	}}
}

// Call runs a method and decodes its result. Both params and result may be nil.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	return c.exchange(ctx, method, params, func(raw json.RawMessage) (more bool, err error) {
		if result == nil {
			return false, nil
		}
		return false, json.Unmarshal(raw, result)
	})
}

// Status returns the user's status.
func (c *Client) Status(ctx context.Context) (Status, error) {
	var s Status
	err := c.Call(ctx, MethodStatus, nil, &s)
	return s, err
}

// Events returns the user's newest events, oldest first. A limit of zero means all.
func (c *Client) Events(ctx context.Context, limit int) ([]Event, error) {
	var events []Event
	err := c.Call(ctx, MethodEvents, EventsParams{Limit: limit}, &events)
	return events, err
}

// Watch hands f the status and then every update, until ctx ends or the daemon goes away.
func (c *Client) Watch(ctx context.Context, f func(Update)) error {
	return c.exchange(ctx, MethodWatch, nil, func(raw json.RawMessage) (more bool, err error) {
		var u Update
		if err := json.Unmarshal(raw, &u); err != nil {
			return false, err
		}
		f(u)
		return true, nil
	})
}

func (c *Client) exchange(ctx context.Context, method string, params any, each func(json.RawMessage) (bool, error)) error {
	raw, err := json.Marshal(params)
	if err != nil {
		return err
	}
	conn, err := c.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	broken := func(err error) error {
		return cmp.Or(ctx.Err(), fmt.Errorf("lost the connection to stillme: %w", err))
	}
	if err := json.NewEncoder(conn).Encode(Request{Method: method, User: c.User, Params: raw}); err != nil {
		return broken(err)
	}
	replies := json.NewDecoder(conn)
	for {
		var reply Reply
		if err := replies.Decode(&reply); err != nil {
			return broken(err)
		}
		if reply.Error != "" {
			return errors.New(reply.Error)
		}
		if more, err := each(reply.Result); !more {
			return err
		}
	}
}
