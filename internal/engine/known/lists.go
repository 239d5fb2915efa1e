package known

import "slices"

// Lists reports whether a case has an entry. A nil File has none.
func (f *File) Lists(id string) bool {
	return f != nil && slices.ContainsFunc(f.Entries, func(e Entry) bool { return e.ID == id })
}
