package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/recording"
)

// Load splits the users of some files, and takes rivals from others if there are any.
func (p Protocol) Load(files, rivalFiles []string, maxRivals int) (*Split, error) {
	users, err := ReadFiles(files...)
	if err != nil {
		return nil, err
	}
	s, err := p.Split(users)
	if err != nil || len(rivalFiles) == 0 {
		return s, err
	}
	rivals, err := ReadFiles(rivalFiles...)
	if err != nil {
		return nil, err
	}
	return s, s.TakeRivals(rivals, maxRivals)
}

// ReadFiles pools recordings. Users of one name are one person, with their
// sessions in the order of the files. A file without a user column is one
// person, named after the file.
func ReadFiles(paths ...string) ([]*recording.User, error) {
	type outcome struct {
		*recording.Recording
		err error
	}
	var users []*recording.User
	byName := map[string]*recording.User{}
	for i, file := range method.Map(new(method.Task), paths, func(path string) outcome {
		r, err := recording.ReadFile(path)
		return outcome{r, err}
	}) {
		if file.err != nil {
			return nil, file.err
		}
		label := strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(paths[i]), ".gz"), ".csv")
		for _, u := range file.Users {
			if u.Name == "" {
				u.Name = label
			}
			known := byName[u.Name]
			if known == nil {
				byName[u.Name], users = u, append(users, u)
				continue
			}
			for _, session := range u.Sessions {
				if slices.ContainsFunc(known.Sessions, func(s *recording.Session) bool { return slices.Equal(s.Keystrokes, session.Keystrokes) }) {
					return nil, fmt.Errorf("%s repeats session %q of user %q from an earlier file, so it would be tested against itself", paths[i], session.Name, u.Name)
				}
				session.Name = label + ":" + session.Name
			}
			known.Sessions = append(known.Sessions, u.Sessions...)
		}
	}
	return users, nil
}
