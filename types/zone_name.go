package types

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

var zones sync.Map // by lower-case name, since loading one reads a file

// LoadZone returns the zone that has a name in the IANA database or in ICU, in any case, or that is like GMT+2.
func LoadZone(name string) (*Zone, error) {
	key := strings.ToLower(name)
	if key == "utc" {
		return nil, nil
	}
	known, ok := zones.Load(key)
	if !ok {
		z := &Zone{name: strings.Clone(inUsualCase(key))}
		if z.location = locationNamed(z.name); z.location == nil {
			return nil, fmt.Errorf("unknown time zone %.80q; names are like \"Europe/Paris\"", name)
		}
		z.moments = Type{ID: TimestampTZID, children: &children{zone: z}}
		known, _ = zones.LoadOrStore(strings.Clone(key), z)
	}
	return known.(*Zone), nil
}

func locationNamed(name string) *time.Location {
	if s := (scanner{rest: name}); s.accept("GMT") || s.accept("UTC") {
		if seconds := s.offset(); s.done() {
			return time.FixedZone(name, int(seconds))
		}
	}
	if _, after, found := strings.Cut(icuAliases, " "+name+"="); found {
		name, _, _ = strings.Cut(after, " ")
	}
	// Go takes "", "Local" and other spellings of a file's path too.
	if name == "" || name == "Local" || strings.Contains(name, ".") || strings.Contains(name, "//") {
		return nil
	}
	location, _ := time.LoadLocation(name)
	return location
}

// icuAliases are places, not fixed offsets: PST keeps summer time, and BST is in Bangladesh.
const icuAliases = " ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires ART=Africa/Cairo" +
	" AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Maputo CNT=America/St_Johns CST=America/Chicago" +
	" CTT=Asia/Shanghai EAT=Africa/Nairobi ECT=Europe/Paris IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo" + //nolint:misspell // ECT is a zone
	" MIT=Pacific/Apia NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico" +
	" PST=America/Los_Angeles SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh"

// irregularWords are those in the names of zones that are not one capital and then small letters.
const irregularWords = "ACT au BajaNorte BajaSur CDT CHAT ComodRivadavia CST DeNoronha DumontDUrville EasterIsland EDT es EST " +
	"GB GMT IN LHI McMurdo MDT MST NSW NZ of PDT PST SU UCT US UTC"

var lowerCaseWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[a-z]+") })

// inUsualCase spells a lower-case name as the database does, since Go has no list of its names to search.
func inUsualCase(name string) string {
	if len(name) <= 3 {
		return strings.ToUpper(name)
	}
	return lowerCaseWord().ReplaceAllStringFunc(name, func(word string) string {
		for irregular := range strings.FieldsSeq(irregularWords) {
			if strings.EqualFold(word, irregular) {
				return irregular
			}
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
}

func (z *Zone) String() string {
	if z == nil {
		return "UTC"
	}
	return z.name
}

// GobEncode writes the zone's name.
func (z *Zone) GobEncode() ([]byte, error) { return []byte(z.name), nil }

// GobDecode is the inverse of GobEncode.
func (z *Zone) GobDecode(name []byte) error {
	loaded, err := LoadZone(string(name))
	if loaded != nil {
		*z = *loaded
	}
	return err
}
