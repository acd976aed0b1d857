package db

import (
	"context"
	"time"

	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A Role is what an account may do.
type Role string

const (
	Admin   Role = "admin"   // everything
	Proctor Role = "proctor" // their own classes
)

// An Account belongs to a member of staff.
type Account struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Role     Role   `json:"role"`
	Password string `json:"-"` // its hash
}

const accountColumns = `a.id, a.name, a.role, a.password`

func (a *Account) columns() []any { return []any{&a.ID, &a.Name, &a.Role, &a.Password} }

// Accounts lists everyone by name.
func (d *DB) Accounts(ctx context.Context) ([]Account, error) {
	return readAll(ctx, d, (*Account).columns, `SELECT `+accountColumns+` FROM accounts a ORDER BY name`)
}

// Account finds an account by its ID.
func (d *DB) Account(ctx context.Context, id string) (Account, error) {
	return readOne(ctx, d, (*Account).columns, `SELECT `+accountColumns+` FROM accounts a WHERE id = $1`, id)
}

// AccountNamed finds an account by its name.
func (d *DB) AccountNamed(ctx context.Context, name string) (Account, error) {
	return readOne(ctx, d, (*Account).columns, `SELECT `+accountColumns+` FROM accounts a WHERE name = $1`, name)
}

// AddAccount adds an account that cannot sign in until an invitation gives it a password.
func (d *DB) AddAccount(ctx context.Context, name string, role Role) (Account, error) {
	a := Account{ID: secret.ID(), Name: name, Role: role}
	return a, d.write(ctx, func(t *tx) {
		added := t.exec(`INSERT INTO accounts (id, name, role) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, a.ID, name, role)
		t.require(added == 1, Refusal("There is already an account named "+name+"."))
	})
}

// AddFirstAdmin spends a setup token, and voids those that other starts printed.
func (d *DB) AddFirstAdmin(ctx context.Context, setup Token, name, passwordHash string) (Account, error) {
	a := Account{secret.ID(), name, Admin, passwordHash}
	return a, d.write(ctx, func(t *tx) {
		added := t.exec(`INSERT INTO accounts (id, name, role, password, first) VALUES ($1, $2, $3, $4, TRUE) ON CONFLICT DO NOTHING`,
			a.ID, a.Name, a.Role, a.Password)
		t.require(added == 1 && t.exec(`DELETE FROM tokens WHERE id = $1`, setup.ID) == 1, ErrNotFound)
		t.exec(`DELETE FROM tokens WHERE kind = $1`, Setup)
	})
}

// SetPassword ends the account's sessions and invitations. With an invitation's
// ID, it succeeds only while that invitation is unspent.
func (d *DB) SetPassword(ctx context.Context, account, hash, invitation string) error {
	return d.write(ctx, func(t *tx) {
		t.require(invitation == "" || t.exec(`DELETE FROM tokens WHERE id = $1`, invitation) == 1, ErrNotFound)
		t.exec(`UPDATE accounts SET password = $2 WHERE id = $1`, account, hash)
		t.exec(`DELETE FROM tokens WHERE account_id = $1 AND kind IN ($2, $3)`, account, Session, Invitation)
	})
}

// DeleteAccount removes an account and all its tokens. Its classes remain, for the admins.
func (d *DB) DeleteAccount(ctx context.Context, id string) error {
	return d.erase(ctx, func(t *tx) { t.require(t.exec(`DELETE FROM accounts WHERE id = $1`, id) == 1, ErrNotFound) })
}

// A Kind is what a token is for.
type Kind string

const (
	Setup          Kind = "setup"
	Invitation     Kind = "invitation"
	Session        Kind = "session"
	StudentSession Kind = "student"
	API            Kind = "api"
	Fleet          Kind = "fleet"
)

// Lifetime is how long a token of this kind works unless it is revoked.
func (k Kind) Lifetime() time.Duration {
	const day = 24 * time.Hour
	switch k {
	case Setup:
		return day
	case Invitation:
		return 7 * day
	case Session:
		return wire.LongestExam + 4*time.Hour
	case StudentSession:
		return 2 * time.Hour
	}
	return 100 * 365 * day
}

// A Token is the record of a secret, which itself is stored only as a hash.
type Token struct {
	ID      string    `json:"id"`
	Kind    Kind      `json:"kind"`
	Label   string    `json:"label"`
	Account string    `json:"-"`
	Student string    `json:"-"`
	Created wire.Time `json:"created"`
}

const tokenColumns = `id, kind, label, COALESCE(account_id, ''), COALESCE(student_id, ''), created`

func (k *Token) columns() []any {
	return []any{&k.ID, &k.Kind, &k.Label, &k.Account, &k.Student, &k.Created}
}

// Issue stores a token and returns its secret. An invitation replaces the account's earlier ones.
func (d *DB) Issue(ctx context.Context, k Token) (string, error) {
	token, now := secret.Token(), wire.Now()
	return token, d.write(ctx, func(t *tx) {
		if k.Kind == Invitation {
			t.exec(`DELETE FROM tokens WHERE account_id = $1 AND kind = $2`, k.Account, Invitation)
		}
		t.exec(`INSERT INTO tokens (id, hash, kind, label, account_id, student_id, created, expires) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			secret.ID(), secret.Hash(token), k.Kind, k.Label, null(k.Account), null(k.Student), now, now.Add(k.Kind.Lifetime()))
	})
}

// Token finds the live token of a kind that has this secret.
func (d *DB) Token(ctx context.Context, kind Kind, token string) (Token, error) {
	return readOne(ctx, d, (*Token).columns, `SELECT `+tokenColumns+` FROM tokens WHERE hash = $1 AND kind = $2 AND expires > $3`,
		secret.Hash(token), kind, wire.Now())
}

// Tokens lists an account's tokens of a kind. Fleet tokens belong to the account "".
func (d *DB) Tokens(ctx context.Context, kind Kind, account string) ([]Token, error) {
	return readAll(ctx, d, (*Token).columns,
		`SELECT `+tokenColumns+` FROM tokens WHERE kind = $1 AND COALESCE(account_id, '') = $2 ORDER BY created`, kind, account)
}

// Revoke ends a token, and cuts off the machines that joined with it.
func (d *DB) Revoke(ctx context.Context, k Token) error {
	return d.write(ctx, func(t *tx) {
		revoked := t.exec(`DELETE FROM tokens WHERE id = $1 AND kind = $2 AND COALESCE(account_id, '') = $3`, k.ID, k.Kind, k.Account)
		t.require(revoked == 1, ErrNotFound)
		if k.Kind == Fleet {
			t.exec(`UPDATE devices SET token = NULL WHERE fleet_token = $1`, k.ID)
		}
	})
}
