package key

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// names holds the W3C UI Events codes, as runs of consecutive keys.
var names = sync.OnceValue(func() map[Key]string {
	m := map[Key]string{}
	for first, run := range map[Key]string{
		0: `Unidentified Escape Digit1 Digit2 Digit3 Digit4 Digit5 Digit6 Digit7 Digit8 Digit9 Digit0
			Minus Equal Backspace Tab KeyQ KeyW KeyE KeyR KeyT KeyY KeyU KeyI KeyO KeyP BracketLeft
			BracketRight Enter ControlLeft KeyA KeyS KeyD KeyF KeyG KeyH KeyJ KeyK KeyL Semicolon Quote
			Backquote ShiftLeft Backslash KeyZ KeyX KeyC KeyV KeyB KeyN KeyM Comma Period Slash ShiftRight
			NumpadMultiply AltLeft Space CapsLock F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 NumLock ScrollLock
			Numpad7 Numpad8 Numpad9 NumpadSubtract Numpad4 Numpad5 Numpad6 NumpadAdd
			Numpad1 Numpad2 Numpad3 Numpad0 NumpadDecimal`,
		86:  `IntlBackslash F11 F12 IntlRo`,
		92:  `Convert KanaMode NonConvert`,
		96:  `NumpadEnter ControlRight NumpadDivide PrintScreen AltRight`,
		102: `Home ArrowUp PageUp ArrowLeft ArrowRight End ArrowDown PageDown Insert Delete`,
		113: `AudioVolumeMute AudioVolumeDown AudioVolumeUp Power NumpadEqual`,
		119: `Pause`,
		121: `NumpadComma Lang1 Lang2 IntlYen MetaLeft MetaRight ContextMenu`,
		163: `MediaTrackNext MediaPlayPause MediaTrackPrevious MediaStop`,
	} {
		for i, name := range strings.Fields(run) {
			m[first+Key(i)] = name
		}
	}
	return m
})

// byName also knows the names that other keystroke tools write.
var byName = sync.OnceValue(func() map[string]Key {
	m := map[string]Key{}
	for k, name := range names() {
		m[fold(name)] = k
	}
	for code, aliases := range map[string]string{
		"Unidentified": "unknown", "Escape": "esc", "Enter": "return", "Space": "spacebar",
		"Minus": "dash hyphen subtract", "Equal": "equals", "Period": "dot fullstop",
		"BracketLeft": "openbracket leftbracket", "BracketRight": "closebracket rightbracket",
		"Quote": "apostrophe singlequote", "Backquote": "grave graveaccent backtick tilde",
		"Slash": "forwardslash", "Backspace": "back", "Delete": "del", "CapsLock": "caps capital",
		"ShiftLeft": "shift lshift leftshift", "ShiftRight": "rshift rightshift",
		"ControlLeft": "ctrl control lctrl leftctrl", "ControlRight": "rctrl rightctrl",
		"AltLeft": "alt option", "AltRight": "altgr altgraph", "ContextMenu": "menu",
		"MetaLeft": "meta cmd command win windows super osleft", "MetaRight": "osright",
		"ArrowLeft": "left leftarrow", "ArrowRight": "right rightarrow",
		"ArrowUp": "up uparrow", "ArrowDown": "down downarrow",
	} {
		for _, alias := range strings.Fields(aliases) {
			m[alias] = m[fold(code)]
		}
	}
	return m
})

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// Parse reads a W3C code such as "KeyA" in any letter case, a character such
// as "a", or a common name such as "space" or "period".
func Parse(name string) (Key, bool) {
	if r, size := utf8.DecodeRuneInString(name); size == len(name) {
		return FromRune(r)
	}
	k, ok := byName()[fold(name)]
	return k, ok
}

// Name is the key's W3C code, for writing recordings.
func (k Key) Name() string {
	if name, ok := names()[k]; ok {
		return name
	}
	return names()[Unidentified]
}

// FromRune gives the key that writes r on a US layout.
func FromRune(r rune) (Key, bool) {
	for _, row := range rows {
		if i := max(strings.IndexRune(row.plain, r), strings.IndexRune(row.shifted, r)); i >= 0 {
			return row.first + Key(i), true
		}
	}
	k, ok := otherRunes[r]
	return k, ok
}

var otherRunes = map[rune]Key{
	' ': Space, '\b': Backspace, '\t': Tab, '\n': Enter,
	'`': backquote, '~': backquote, '\\': backslash, '|': backslash,
}
