// Package helper is the Linux service's hand inside one login. Lockers and
// screensavers answer only to their own user, and must run outside the
// service's sandbox to check a password, so systemd starts the helper as that
// user. No key passes between the two, and the service takes whatever the helper
// says as a hint.
package helper

// A request goes to the helper as a line of JSON. Every request makes it look
// for the desktop again, and an empty one does nothing more.
type request struct {
	ID int `json:"id,omitempty"`
	// Try names the way to lock. Without it, the answer lists the ways.
	Try     string   `json:"try,omitempty"`
	Command []string `json:"command,omitempty"`
}

// A report is a line from the helper: an answer if it has an ID, or else news.
type report struct {
	ID    int      `json:"id,omitempty"`
	Ways  []string `json:"ways,omitempty"`
	Error string   `json:"error,omitempty"`

	News
}

// News is what the helper knows of the desktop.
type News struct {
	// Desktop is false for a login at a text console.
	Desktop bool `json:"desktop,omitempty"`
	Locked  bool `json:"locked,omitempty"`
	// Unseen counts the spells of typing that came through XTEST, which the
	// kernel does not see.
	Unseen int `json:"unseen,omitempty"`
}
