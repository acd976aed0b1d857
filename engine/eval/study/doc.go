// Package study holds, as tests, the measurements on real typists that the
// documentation quotes and that no command makes. Run it with -v to see them.
package study
