package screen

import "fmt"

// A colour is 0 for the default, or one of these with a value in its low bits.
const (
	named   = 1 << 24 // the first sixteen, as SGR 30 to 37 and 90 to 97 set them
	indexed = 2 << 24
	direct  = 3 << 24
)

const (
	overline       = 1 << 10
	underlineShift = 11 // of its kind, from 1 to 5
	underline      = 7 << underlineShift
)

type style struct {
	fg, bg uint32
	attrs  uint16 // bit n is SGR n, up to 9
	link   uint16
}

// apply carries out SGR.
func (st *style) apply(p params) {
	for i := 0; i < max(p.n, 1); i++ {
		code, subs := p.values[i], 0
		for i+subs+1 < p.n && p.sub[i+subs+1] {
			subs++
		}
		switch {
		case code == 0:
			*st = style{link: st.link}
		case code == 4 && subs > 0:
			st.attrs = st.attrs&^underline | uint16(min(p.values[i+1], 5))<<underlineShift
		case code == 4:
			st.attrs = st.attrs&^underline | 1<<underlineShift
		case code == 21:
			st.attrs = st.attrs&^underline | 2<<underlineShift
		case code == 24:
			st.attrs &^= underline
		case code <= 9:
			st.attrs |= 1 << code
		case code == 22:
			st.attrs &^= 1<<1 | 1<<2
		case code >= 23 && code <= 29:
			st.attrs &^= 1 << (code - 20)
		case code == 53:
			st.attrs |= overline
		case code == 55:
			st.attrs &^= overline
		case code == 38 || code == 48 || code == 58:
			values := p.values[i+1 : p.n]
			if subs > 0 {
				values = values[:subs]
			}
			c, used := extendedColour(values, subs >= 5)
			if subs = max(subs, used); code == 38 {
				st.fg = c
			} else if code == 48 {
				st.bg = c
			}
		case code == 39:
			st.fg = 0
		case code == 49:
			st.bg = 0
		case code%10 > 7:
		case code/10 == 3 || code/10 == 9:
			st.fg = named | uint32(code%10+code/90*8)
		case code/10 == 4 || code/10 == 10:
			st.bg = named | uint32(code%10+code/100*8)
		}
		i += subs
	}
}

// extendedColour reads 5;N or 2;R;G;B, in which a colour space may come before the red.
func extendedColour(values []int, hasSpace bool) (colour uint32, used int) {
	switch {
	case len(values) >= 2 && values[0] == 5:
		return indexed | uint32(values[1]&255), 2
	case len(values) >= 4 && values[0] == 2:
		if hasSpace {
			values = values[1:]
		}
		return direct | uint32(values[1]&255<<16|values[2]&255<<8|values[3]&255), 4
	}
	return 0, len(values)
}

// appendSGR writes what sets all of a style but its link.
func (st style) appendSGR(b []byte) []byte {
	b = append(b, "\x1b[0"...)
	for code := byte(1); code <= 9; code++ {
		if st.attrs&(1<<code) != 0 {
			b = append(b, ';', '0'+code)
		}
	}
	if kind := byte(st.attrs & underline >> underlineShift); kind == 1 {
		b = append(b, ";4"...)
	} else if kind > 1 {
		b = append(b, ';', '4', ':', '0'+kind)
	}
	if st.attrs&overline != 0 {
		b = append(b, ";53"...)
	}
	return append(appendColour(appendColour(b, st.fg, 30), st.bg, 40), 'm')
}

func appendColour(b []byte, colour, base uint32) []byte {
	switch value := colour & 0xffffff; colour - value {
	case named:
		return fmt.Appendf(b, ";%d", base+value%8+value/8*60)
	case indexed:
		return fmt.Appendf(b, ";%d;5;%d", base+8, value)
	case direct:
		return fmt.Appendf(b, ";%d;2;%d;%d;%d", base+8, value>>16, value>>8&255, value&255)
	}
	return b
}
