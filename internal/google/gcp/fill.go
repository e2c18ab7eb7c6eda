package gcp

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// Fill builds a generated client's struct that goes on the wire as exactly body.
// Left to themselves, those structs drop false, 0, "", [] and null. Its errors name a field and never quote a value.
func Fill[T any](body map[string]any) (*T, error) {
	target := new(T)
	if err := fillStruct(reflect.ValueOf(target).Elem(), body, "body"); err != nil {
		return nil, err
	}
	return target, nil
}

func fillStruct(target reflect.Value, object map[string]any, path string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		field, known := fieldFor(target.Type(), key)
		if !known {
			return unsendable(path+"."+key, "the API's client has no such field")
		}
		value := object[key]
		if value == nil {
			mark(target, "NullFields", field.Name)
			continue
		}
		if err := fill(target.FieldByIndex(field.Index), value, path+"."+key); err != nil {
			return err
		}
		mark(target, "ForceSendFields", field.Name)
		if field.Type.Kind() == reflect.Map {
			entries, _ := value.(map[string]any)
			for name, entry := range entries {
				if entry == nil {
					// The client splits this at its first dot only, so a key may have more.
					mark(target, "NullFields", field.Name+"."+name)
				}
			}
		}
	}
	return nil
}

func fill(target reflect.Value, value any, path string) error {
	switch kind := target.Kind(); {
	case value == nil:
		return unsendable(path, "a list cannot hold null")
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return fill(target.Elem(), value, path)
	case kind == reflect.Struct, kind == reflect.Map:
		object, ok := value.(map[string]any)
		if !ok {
			return unsendable(path, "it must be an object")
		}
		if kind == reflect.Map {
			return fillMap(target, object, path)
		}
		return fillStruct(target, object, path)
	case kind == reflect.Slice && target.Type().Elem().Kind() != reflect.Uint8: // Bytes are raw JSON.
		return fillList(target, reflect.ValueOf(value), path)
	}
	return fillScalar(target, value, path)
}

func fillMap(target reflect.Value, object map[string]any, path string) error {
	target.Set(reflect.MakeMap(target.Type()))
	for key, value := range object {
		if value == nil {
			continue
		}
		entry := reflect.New(target.Type().Elem()).Elem()
		if err := fill(entry, value, path+"."+key); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(key), entry)
	}
	return nil
}

func fillList(target, list reflect.Value, path string) error {
	if list.Kind() != reflect.Slice {
		return unsendable(path, "it must be a list")
	}
	target.Set(reflect.MakeSlice(target.Type(), list.Len(), list.Len()))
	for i := range list.Len() {
		if err := fill(target.Index(i), list.Index(i).Interface(), path+"[]"); err != nil {
			return err
		}
	}
	return nil
}

func fillScalar(target reflect.Value, value any, path string) error {
	// The APIs spell 64-bit integers as strings.
	if digits, ok := value.(string); ok && digits != "" && (target.CanInt() || target.CanUint()) {
		value = json.Number(digits)
	}
	encoded, err := json.Marshal(value)
	if err != nil || json.Unmarshal(encoded, target.Addr().Interface()) != nil {
		return unsendable(path, "it must be of type "+target.Kind().String())
	}
	return nil
}

func fieldFor(structure reflect.Type, key string) (reflect.StructField, bool) {
	for field := range structure.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key && name != "-" {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

// mark adds a name to one of the lists that every generated struct with fields has.
func mark(target reflect.Value, list, name string) {
	names := target.FieldByName(list)
	names.Set(reflect.Append(names, reflect.ValueOf(name)))
}

func unsendable(path, why string) error {
	return &cloud.Error{Fault: cloud.Refused, Message: "cannot send " + strings.TrimPrefix(path, "body.") + ": " + why}
}
