package child

import "os"

// orphans does nothing on Windows, where a runner that is killed leaves its commands running.
var orphans watchdog

type watchdog struct{}

func (watchdog) watch(*os.Process)  {}
func (watchdog) forget(*os.Process) {}
