package channel

// Mistake is a wrong setting of a merchant account. Like the rest of the configuration's check, it is in English.
type Mistake struct {
	Setting string // its name in the configuration file
	Problem string // continues that name
}

func (m Mistake) Error() string { return m.Setting + " " + m.Problem }
