package thread

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// fill gives every field of an event a drawn value.
func fill(t *rapid.T, v reflect.Value) {
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		*target = time.UnixMilli(rapid.Int64Range(1, 1<<42).Draw(t, "time")).UTC()
	case *Ref:
		*target = Ref{Conversation{}.ID(), rapid.Int64Min(1).Draw(t, "seq")}
	case *json.RawMessage:
		*target = json.RawMessage(`{"n":12345678901234567890,"list":[1.50,null]}`)
	case *Event:
		*target = Event{Data: &Stopped{By: rapid.String().Draw(t, "by")}}
	case *map[string]string:
		*target = rapid.MapOfN(rapid.String(), rapid.String(), 1, 2).Draw(t, "map")
	default:
		switch v.Kind() {
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(t, v.Elem())
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(t, v.Index(0))
		case reflect.Struct:
			for _, field := range v.Fields() {
				fill(t, field)
			}
		case reflect.String:
			v.SetString(rapid.String().Draw(t, "text"))
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Float64:
			v.SetFloat(rapid.Float64Range(0, 1e6).Draw(t, "number"))
		default:
			v.SetInt(rapid.Int64Range(1, 1<<30).Draw(t, "count"))
		}
	}
}

func TestEveryEventSurvivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for name, empty := range types {
			want := Event{Seq: 7, At: time.Date(2030, 1, 2, 3, 4, 5, 6e6, time.UTC), Data: empty()}
			fill(t, reflect.ValueOf(want.Data).Elem())
			text, err := json.Marshal(want)
			var got Event
			if err == nil {
				err = got.UnmarshalJSON(text)
			}
			clear(text) // nothing may still point into it
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %+v, %v; want %+v", name, got.Data, err, want.Data)
			}
		}
	})
}

func TestAnEventOfANewerVersionIsKeptWhole(t *testing.T) {
	text := []byte(`{"seq":3,"at":"2030-01-02T03:04:05Z","type":"telepathy","data":{"thought":[1,2]}}`)
	var e Event
	if err := json.Unmarshal(text, &e); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(e); err != nil || !bytes.Equal(again, text) {
		t.Errorf("got %s, %v", again, err)
	}
}

func TestThreadNamesNeverChange(t *testing.T) {
	c := Conversation{Channel: ChannelSMS, Account: "+14155550100", Peer: "+14155550101"}
	if got := c.ID(); got != "843514a604fe48fe7502244e" || !got.Valid() {
		t.Errorf("ID = %s; stored threads would no longer be found", got)
	}
	if (Conversation{Peer: "ab", Topic: "c"}).ID() == (Conversation{Peer: "a", Topic: "bc"}).ID() {
		t.Error("two conversations share a thread")
	}
}

func FuzzParseRef(f *testing.F) {
	for _, seed := range []string{"0123456789abcdef01234567-12", "0123456789abcdef01234567--1", "../../etc/passwd01234567-1", "-", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ParseRef(text)
		if err != nil {
			return
		}
		if again, err := ParseRef(ref.String()); err != nil || again != ref || !ref.Thread.Valid() || ref.Seq < 1 {
			t.Errorf("%q gave %v, and then %v, %v", text, ref, again, err)
		}
	})
}

const storedMail = `{"seq":2,"at":"2026-03-02T12:00:00Z","type":"human_message","data":{"channel":"email",` +
	`"from":{"channel":"email","address":"ada@example.org"},"text":"Hello","attachments":[],"route":{"shared":"1"}}}`

func TestAMailThatTheFirstReleaseStoredIsStillShared(t *testing.T) {
	var e Event
	if err := e.UnmarshalJSON([]byte(storedMail)); err != nil || !e.Data.(*HumanMessage).Shared {
		t.Errorf("got %+v, %v", e.Data, err)
	}
}

func BenchmarkDecode(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if err := new(Event).UnmarshalJSON([]byte(storedMail)); err != nil {
			b.Fatal(err)
		}
	}
}
