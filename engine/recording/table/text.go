package table

import "strings"

// Text prepares a cell for writing, so that no spreadsheet runs it as a
// formula. It also guards what follows a semicolon or a tab, where a
// spreadsheet set to another separator would begin a new cell.
func Text(cell string) string {
	var safe strings.Builder
	atStart := true
	for _, r := range cell {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || atStart && (r == ' ' || r == '"')
	}
	return safe.String()
}
