package hook

import (
	"sync"
	"time"
	"unsafe"

	"github.com/stillme/stillme/hook/winloop"
)

var (
	queryCounter   = kernel32.NewProc("QueryPerformanceCounter")
	queryFrequency = kernel32.NewProc("QueryPerformanceFrequency")
)

// Now reads the clock that stamps keys, the performance counter.
// The hook's own timestamp and Go's
// clock both move in ticks of up to 16 ms, a sixth of a typical hold.
func Now() time.Duration {
	var count int64
	winloop.Do(queryCounter, uintptr(unsafe.Pointer(&count)))
	perSecond := counterFrequency()
	return time.Duration(count/perSecond)*time.Second + time.Duration(count%perSecond*int64(time.Second)/perSecond)
}

var counterFrequency = sync.OnceValue(func() (perSecond int64) {
	winloop.Do(queryFrequency, uintptr(unsafe.Pointer(&perSecond)))
	return perSecond
})
