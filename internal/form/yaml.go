package form

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// child follows a path of names from a mapping. It returns nil where that ends.
func child(node *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		var found *yaml.Node
		for key, value := range fields(node) {
			if key.Value == name {
				found = value
			}
		}
		node = found
	}
	return node
}

// fields yields a mapping's names and values, those of a mapping that it merges in first.
func fields(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(name, value *yaml.Node) bool) {
		layers := appendLayers(nil, node, map[*yaml.Node]bool{})
		slices.Reverse(layers)
		for pair := range slices.Chunk(slices.Concat(layers...), 2) {
			if pair[0].Value != "<<" && !yield(pair[0], resolved(pair[1])) {
				return
			}
		}
	}
}

// appendLayers adds the content of a mapping and of all that it merges in, those that win first. An anchor may lead back to itself.
func appendLayers(layers [][]*yaml.Node, node *yaml.Node, seen map[*yaml.Node]bool) [][]*yaml.Node {
	if node = resolved(node); node == nil || node.Kind != yaml.MappingNode || seen[node] {
		return layers
	}
	seen[node] = true
	layers = append(layers, node.Content)
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value != "<<" {
			continue
		}
		merged := pair[1:]
		if list := resolved(pair[1]); list.Kind == yaml.SequenceNode {
			merged = list.Content
		}
		for _, mapping := range merged {
			layers = appendLayers(layers, mapping, seen)
		}
	}
	return layers
}

func resolved(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func items(node *yaml.Node) (values []string) {
	for _, item := range cmp.Or(node, &yaml.Node{}).Content {
		values = append(values, resolved(item).Value)
	}
	return values
}

func textOf(node *yaml.Node) string {
	if node == nil || node.Tag == "!!null" {
		return ""
	} else if node.Kind == yaml.SequenceNode {
		return strings.Join(items(node), ",")
	}
	return node.Value
}

// fitsExpanded reports whether a node, with each alias written out, has at most about that many bytes.
func fitsExpanded(node *yaml.Node, bytes int) bool {
	for pending := []*yaml.Node{node}; len(pending) > 0 && bytes >= 0; {
		last := resolved(pending[len(pending)-1])
		pending = append(pending[:len(pending)-1], last.Content...)
		bytes -= len(last.Value) + len(last.Content)
	}
	return bytes >= 0
}

func mappingNode(pairs ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: pairs}
}

func textNode(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// quotedNode is for values. Kubernetes reads YAML 1.1, in which many more bare words are numbers and switches.
func quotedNode(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: yaml.DoubleQuotedStyle}
}

// put adds a value at a path that has none, with the mappings that lead to it.
func put(into, value *yaml.Node, path ...string) {
	for i, name := range path {
		next := child(into, name)
		if next == nil {
			next = value
			if i < len(path)-1 {
				next = mappingNode()
			}
			into.Content = append(into.Content, textNode(name), next)
		}
		into = next
	}
}
