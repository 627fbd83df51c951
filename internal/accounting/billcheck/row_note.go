package billcheck

import "fmt"

// rowNote is a note that many rows can call for. It keeps the wording for the first row, and counts the rest.
type rowNote struct {
	count int
	first string
}

// add counts a row. It takes a function, so that only the first row pays for formatting.
func (n *rowNote) add(note func() string) {
	n.count++
	if n.count == 1 {
		n.first = note()
	}
}

func (n *rowNote) notes() []string {
	switch n.count {
	case 0:
		return nil
	case 1:
		return []string{n.first}
	default:
		return []string{fmt.Sprintf("%s There are %d more like it.", n.first, n.count-1)}
	}
}
