package roster

import (
	"bytes"
	"encoding/csv"

	"github.com/stillme/stillme/engine/recording/table"
)

// CSV encodes rows for a spreadsheet: with the byte-order mark that Excel needs
// to read UTF-8, and with an apostrophe before any text it would run as a formula.
func CSV(rows [][]string) []byte {
	out := bytes.NewBufferString("\uFEFF")
	w := csv.NewWriter(out)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = table.Text(OneLine(cell))
		}
		_ = w.Write(cells) // a bytes.Buffer cannot fail
	}
	w.Flush()
	return out.Bytes()
}
