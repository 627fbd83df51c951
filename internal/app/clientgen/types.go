package main

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stoewer/go-strcase"
)

// goPackage is the generated part of the client.
type goPackage struct {
	Structs []goStruct
	Methods []method
}

type goStruct struct {
	Name, Doc string
	Fields    []field
	Status    *enum
}

type field struct{ Name, Doc, Type, Tag string }

type enum struct {
	Name   string
	Values []constant
}

type constant struct{ Name, Value string }

func readDocument(document []byte) (p goPackage, err error) {
	spec, err := openapi3.NewLoader().LoadFromData(document)
	if err != nil {
		return p, err
	}
	changes := map[string]bool{}
	for _, route := range slices.Sorted(maps.Keys(spec.Paths.Map())) {
		operations := spec.Paths.Value(route).Operations()
		for _, verb := range slices.Sorted(maps.Keys(operations)) {
			p.Methods = append(p.Methods, methodOf(verb, route, operations[verb]))
		}
		if patch := spec.Paths.Value(route).Patch; patch != nil {
			changes[typeOf(patch.RequestBody.Value.Content.Get(jsonType).Schema)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Components.Schemas)) {
		if schema := spec.Components.Schemas[name].Value; !isPage(schema) {
			p.Structs = append(p.Structs, structOf(name, schema, changes[name]))
		}
	}
	return p, nil
}

func isPage(s *openapi3.Schema) bool {
	return len(s.Properties) == 2 && s.Properties["items"] != nil && s.Properties["next_cursor"] != nil
}

// structOf makes an optional field a pointer where its zero could be meant: in a change, and for a number or an object anywhere.
// So an amount of 0 is refused, and not taken for "all of it".
func structOf(name string, schema *openapi3.Schema, change bool) goStruct {
	s := goStruct{Name: name}
	for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[key]
		f := field{Name: goName(key), Doc: docOf(property.Value), Type: typeOf(property), Tag: fmt.Sprintf(`json:"%s"`, key)}
		if key == "status" && len(property.Value.Enum) > 0 {
			s.Status = statusOf(name, property.Value)
			f.Type = s.Status.Name
			f.Doc = property.Value.Description
		}
		optional := !slices.Contains(schema.Required, key)
		if optional {
			f.Tag = fmt.Sprintf(`json:"%s,omitzero"`, key)
		}
		sendable := !property.Value.ReadOnly && !property.Value.Type.Is("array")
		changesSetting := change && key != "reason"
		zeroHasMeaning := changesSetting || f.Type == "int64" || property.Ref != ""
		if optional && sendable && zeroHasMeaning {
			f.Type = "*" + f.Type
		}
		s.Fields = append(s.Fields, f)
	}
	return s
}

func statusOf(owner string, s *openapi3.Schema) *enum {
	status := &enum{Name: owner + "Status"}
	for _, value := range valuesOf(s) {
		status.Values = append(status.Values, constant{status.Name + goName(value), value})
	}
	return status
}

func valuesOf(s *openapi3.Schema) (values []string) {
	for _, value := range s.Enum {
		values = append(values, fmt.Sprint(value))
	}
	return values
}

func docOf(s *openapi3.Schema) string {
	if len(s.Enum) == 0 {
		return s.Description
	}
	return s.Description + " One of: " + strings.Join(valuesOf(s), ", ") + "."
}

func typeOf(ref *openapi3.SchemaRef) string {
	switch s := ref.Value; {
	case isPage(s):
		return "Page[" + itemOf(s) + "]"
	case ref.Ref != "":
		return path.Base(ref.Ref)
	case s.Type.Is("array"):
		return "[]" + typeOf(s.Items)
	case s.Type.Is("object"):
		return "map[string]" + typeOf(s.AdditionalProperties.Schema)
	case s.Type.Is("integer"):
		return "int64"
	case s.Type.Is("boolean"):
		return "bool"
	case s.Format == "date-time":
		return "time.Time"
	case s.Type.Is("string"):
		return "string"
	default:
		return "json.RawMessage"
	}
}

func itemOf(page *openapi3.Schema) string { return typeOf(page.Properties["items"].Value.Items) }

var initialisms = map[string]string{
	"id": "ID", "ip": "IP", "url": "URL", "qr": "QR", "bp": "BP", "sku": "SKU", "skus": "SKUs", "jsapi": "JSAPI",
	"sha256": "SHA256", "openid": "OpenID", "wechat": "WeChat", "zh": "ZH",
}

func goName(name string) (joined string) {
	for word := range strings.SplitSeq(strcase.SnakeCase(name), "_") {
		if known, ok := initialisms[word]; ok {
			joined += known
		} else {
			joined += strcase.UpperCamelCase(word)
		}
	}
	return joined
}
