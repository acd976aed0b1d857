// Package quartz binds, without cgo, the few macOS functions that capture keys
// and describe login sessions. It is compiled but has never been run.
package quartz

import (
	"errors"
	"fmt"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/stillme/stillme/hook/keymap"
)

// A Ref is a Core Foundation object, or 0.
type Ref uintptr

// API holds the system's functions, under their own names.
type API struct {
	CGEventTapCreate             func(location, placement, options uint32, mask uint64, callback, info uintptr) Ref
	CGEventTapEnable             func(tap Ref, enable bool)
	CGEventTapIsEnabled          func(tap Ref) bool
	CGEventGetIntegerValueField  func(event Ref, field uint32) int64
	CGEventGetFlags              func(event Ref) uint64
	CGEventGetTimestamp          func(event Ref) uint64
	CGPreflightListenEventAccess func() bool
	CGRequestListenEventAccess   func() bool
	IsSecureEventInputEnabled    func() bool

	CFMachPortCreateRunLoopSource func(allocator, port Ref, order int) Ref
	CFMachPortInvalidate          func(port Ref)
	CFRunLoopGetCurrent           func() Ref
	CFRunLoopAddSource            func(loop, source, mode Ref)
	CFRunLoopRunInMode            func(mode Ref, seconds float64, returnAfterSource bool) int32
	CFRelease                     func(Ref)
	CFStringCreateWithCString     func(allocator Ref, text string, encoding uint32) Ref
	CFArrayGetCount               func(array Ref) int
	CFArrayGetValueAtIndex        func(array Ref, index int) Ref
	CFDictionaryGetValue          func(dictionary, key Ref) Ref
	CFGetTypeID                   func(Ref) uint
	CFBooleanGetTypeID            func() uint
	CFBooleanGetValue             func(Ref) bool
	CFNumberGetTypeID             func() uint
	CFNumberGetValue              func(number Ref, kind int, value *int64) bool

	IORegistryGetRootEntry          func(mainPort uint32) uint32
	IORegistryEntryCreateCFProperty func(entry uint32, key, allocator Ref, options uint32) Ref
	IOObjectRelease                 func(object uint32) int32

	MachTimebaseInfo func(*keymap.MacTimebase) int32
}

// Load binds the API on first use.
var Load = sync.OnceValues(func() (*API, error) {
	a := new(API)
	return a, errors.Join(
		Bind(Framework("CoreGraphics"), map[string]any{
			"CGEventTapCreate":             &a.CGEventTapCreate,
			"CGEventTapEnable":             &a.CGEventTapEnable,
			"CGEventTapIsEnabled":          &a.CGEventTapIsEnabled,
			"CGEventGetIntegerValueField":  &a.CGEventGetIntegerValueField,
			"CGEventGetFlags":              &a.CGEventGetFlags,
			"CGEventGetTimestamp":          &a.CGEventGetTimestamp,
			"CGPreflightListenEventAccess": &a.CGPreflightListenEventAccess,
			"CGRequestListenEventAccess":   &a.CGRequestListenEventAccess,
		}),
		Bind(Framework("Carbon"), map[string]any{"IsSecureEventInputEnabled": &a.IsSecureEventInputEnabled}),
		Bind(Framework("CoreFoundation"), map[string]any{
			"CFMachPortCreateRunLoopSource": &a.CFMachPortCreateRunLoopSource,
			"CFMachPortInvalidate":          &a.CFMachPortInvalidate,
			"CFRunLoopGetCurrent":           &a.CFRunLoopGetCurrent,
			"CFRunLoopAddSource":            &a.CFRunLoopAddSource,
			"CFRunLoopRunInMode":            &a.CFRunLoopRunInMode,
			"CFRelease":                     &a.CFRelease,
			"CFStringCreateWithCString":     &a.CFStringCreateWithCString,
			"CFArrayGetCount":               &a.CFArrayGetCount,
			"CFArrayGetValueAtIndex":        &a.CFArrayGetValueAtIndex,
			"CFDictionaryGetValue":          &a.CFDictionaryGetValue,
			"CFGetTypeID":                   &a.CFGetTypeID,
			"CFBooleanGetTypeID":            &a.CFBooleanGetTypeID,
			"CFBooleanGetValue":             &a.CFBooleanGetValue,
			"CFNumberGetTypeID":             &a.CFNumberGetTypeID,
			"CFNumberGetValue":              &a.CFNumberGetValue,
		}),
		Bind(Framework("IOKit"), map[string]any{
			"IORegistryGetRootEntry":          &a.IORegistryGetRootEntry,
			"IORegistryEntryCreateCFProperty": &a.IORegistryEntryCreateCFProperty,
			"IOObjectRelease":                 &a.IOObjectRelease,
		}),
		Bind("/usr/lib/libSystem.B.dylib", map[string]any{"mach_timebase_info": &a.MachTimebaseInfo}),
	)
})

// Framework is the path of a public framework's library.
func Framework(name string) string {
	return "/System/Library/Frameworks/" + name + ".framework/" + name
}

// Bind loads a library and points each func variable at the function named.
func Bind(library string, functions map[string]any) error {
	handle, err := purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	if err != nil {
		return fmt.Errorf("loading %s: %w", library, err)
	}
	for name, variable := range functions {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return fmt.Errorf("this macOS has no %s: %w", name, err)
		}
		purego.RegisterFunc(variable, address)
	}
	return nil
}

// NewString makes a CFString, which the caller releases.
func (a *API) NewString(text string) Ref {
	const utf8 = 0x08000100
	return a.CFStringCreateWithCString(0, text, utf8)
}
