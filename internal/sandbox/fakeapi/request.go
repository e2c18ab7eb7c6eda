package fakeapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const maxBody = 1 << 20

// ReadBody reads a request's body. A request that was made in process may have none.
func ReadBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	if err != nil {
		return nil, badPayload("%v", err)
	}
	return body, nil
}

// decode parses a body and checks it against schema, a struct type of Google's
// generated client. As Google's front end does, it refuses unknown fields and
// wrong types, and takes a number with or without quotes: an int64 comes out as a
// string and other numbers as json.Number. Errors never quote a value.
func decode(body []byte, schema reflect.Type) (map[string]any, error) {
	object := map[string]any{}
	if len(bytes.TrimSpace(body)) == 0 {
		return object, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil || object == nil || !errors.Is(decoder.Decode(new(any)), io.EOF) {
		return nil, badPayload("The body is not one JSON object.")
	}
	if _, err := conform(object, schema, ""); err != nil {
		return nil, err
	}
	return object, nil
}

func conform(value any, t reflect.Type, path string) (any, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	kind := t.Kind()
	switch v := value.(type) {
	case nil:
		return nil, nil
	case map[string]any:
		if kind == reflect.Struct || kind == reflect.Map {
			return v, conformObject(v, t, path)
		}
	case []any:
		if kind == reflect.Slice && !slices.Contains(v, nil) {
			return v, conformList(v, t.Elem(), path)
		}
	case bool:
		if kind == reflect.Bool {
			return v, nil
		}
	default:
		text := fmt.Sprint(v)
		if kind == reflect.String {
			return text, nil
		}
		if n, ok := number(text, kind); ok {
			return n, nil
		}
	}
	return nil, badPayload("Invalid value at '%s': expected %s.", path, kind)
}

func number(text string, kind reflect.Kind) (json.Number, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && kind == reflect.Int64 {
		return json.Number(strconv.FormatInt(n, 10)), true
	}
	f, err := json.Number(text).Float64()
	text = strconv.FormatFloat(f, 'f', -1, 64)
	fits := kind == reflect.Float64 || kind == reflect.Int64 && f == float64(int64(f))
	return json.Number(text), err == nil && fits && json.Valid([]byte(text))
}

func conformList(list []any, element reflect.Type, path string) (err error) {
	for i := range list {
		list[i], err = conform(list[i], element, fmt.Sprintf("%s[%d]", path, i))
		if err != nil {
			return err
		}
	}
	return nil
}

func conformObject(object map[string]any, t reflect.Type, path string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		f, known := fieldOf(t, key)
		if !known {
			return badPayload("Unknown name %q at '%s': Cannot find field.", key, path)
		}
		value, err := conform(object[key], f.typ, strings.TrimPrefix(path+"."+key, "."))
		if err != nil {
			return err
		}
		if n, ok := value.(json.Number); ok && f.quoted {
			value = n.String()
		}
		object[key] = value
	}
	return nil
}

type field struct {
	typ    reflect.Type
	quoted bool
}

var structFields sync.Map // reflect.Type to map[string]field, by JSON name

func fieldOf(t reflect.Type, name string) (field, bool) {
	if t.Kind() == reflect.Map {
		return field{typ: t.Elem()}, true
	}
	cached, ok := structFields.Load(t)
	if !ok {
		fields := map[string]field{}
		for f := range t.Fields() {
			if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "-" {
				fields[name] = field{f.Type, strings.HasSuffix(options, "string")}
			}
		}
		cached, _ = structFields.LoadOrStore(t, fields)
	}
	f, ok := cached.(map[string]field)[name]
	return f, ok
}

func badPayload(format string, args ...any) error {
	return Errorf(http.StatusBadRequest, "invalid", "INVALID_ARGUMENT", "Invalid JSON payload received. "+format, args...)
}

// labelPair is compiled on first use, since Unicode classes would slow the start of every command.
var labelPair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\p{Ll}\p{Lo}][-_\p{Ll}\p{Lo}\p{N}]{0,62}=[-_\p{Ll}\p{Lo}\p{N}]{0,63}$`)
})

// ValidLabel reports whether Google accepts a resource label.
func ValidLabel(key, value string) bool { return labelPair().MatchString(key + "=" + value) }
