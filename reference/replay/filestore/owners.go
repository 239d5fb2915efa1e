package filestore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// Owners are counted once the file has one part in countedFrom of its greatest
// size. Until then nobody is short of room, and a call is spared a second file.
const countedFrom = 16

// A holding is what one owner's nonces take in the file, of those that expire in one minute.
type holding struct {
	Owner string `json:"owner"`
	Until int64  `json:"until"`
	Bytes int    `json:"bytes"`
}

// charge adds to the holdings in the file at path, unless the owner holds as much as is free.
func charge(path string, mode fs.FileMode, taken holding, free int, now int64) error {
	var holdings []holding
	data, _, err := read(path)
	if err == nil {
		err = json.Unmarshal(data, &holdings)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%q is unusable, and may be deleted: %w", path, err)
	}
	holdings = slices.DeleteFunc(holdings, func(h holding) bool { return h.Until < now })

	held := 0
	for _, h := range holdings {
		if h.Owner == taken.Owner {
			held += h.Bytes
		}
	}
	if held >= free {
		return replay.ErrQuota
	}

	taken.Until = time.UnixMilli(taken.Until).Truncate(time.Minute).Add(time.Minute).UnixMilli()
	if i := slices.IndexFunc(holdings, func(h holding) bool { return h.Owner == taken.Owner && h.Until == taken.Until }); i >= 0 {
		holdings[i].Bytes += taken.Bytes
	} else {
		holdings = append(holdings, taken)
	}
	data, _ = json.Marshal(holdings) // strings and integers
	return replace(path, data, mode)
}
