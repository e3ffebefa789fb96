package form

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// specField is a field of a SparkApplication's spec that stands for a key, and beats the same key in sparkConf.
type specField struct {
	path, key string
	// number is set for one that the operator takes only as a number or a switch.
	number bool
}

var specFields = []specField{
	{"mode", sparkconf.DeployMode, false},
	{"image", "spark.kubernetes.container.image", false},
	{"memoryOverheadFactor", "spark.kubernetes.memoryOverheadFactor", false},
	{"driver.image", "spark.kubernetes.driver.container.image", false},
	{"driver.cores", sparkconf.DriverCores, true},
	{"driver.coreRequest", "spark.kubernetes.driver.request.cores", false},
	{"driver.coreLimit", "spark.kubernetes.driver.limit.cores", false},
	{"driver.memory", sparkconf.DriverMemory, false},
	{"driver.memoryOverhead", sparkconf.DriverOverhead, false},
	{"driver.javaOptions", "spark.driver.extraJavaOptions", false},
	{"driver.serviceAccount", "spark.kubernetes.authenticate.driver.serviceAccountName", false},
	{"executor.image", "spark.kubernetes.executor.container.image", false},
	{"executor.instances", sparkconf.ExecutorInstances, true},
	{"executor.cores", sparkconf.ExecutorCores, true},
	{"executor.coreRequest", "spark.kubernetes.executor.request.cores", false},
	{"executor.coreLimit", "spark.kubernetes.executor.limit.cores", false},
	{"executor.memory", sparkconf.ExecutorMemory, false},
	{"executor.memoryOverhead", sparkconf.ExecutorOverhead, false},
	{"executor.javaOptions", "spark.executor.extraJavaOptions", false},
	{"dynamicAllocation.enabled", sparkconf.DynamicAllocation, true},
	{"dynamicAllocation.initialExecutors", sparkconf.InitialExecutors, true},
	{"dynamicAllocation.minExecutors", sparkconf.MinExecutors, true},
	{"dynamicAllocation.maxExecutors", sparkconf.MaxExecutors, true},
	{"dynamicAllocation.shuffleTrackingEnabled", sparkconf.ShuffleTracking, true},
	{"deps.jars", sparkconf.Jars, false},
	{"deps.files", "spark.files", false},
	{"deps.pyFiles", sparkconf.PyFiles, false},
	{"deps.packages", "spark.jars.packages", false},
}

// The sources of the values that a SparkApplication has without setting them.
const (
	ViaOperator   = "the operator"
	ViaObjectName = "metadata.name"
)

const namespaceKey = "spark.kubernetes.namespace"

// findApplication returns the one SparkApplication among a file's documents and its spec, and counts the others.
func (d *Document) findApplication() (root, spec *yaml.Node, others int, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(hideTemplates(strings.TrimPrefix(d.text, byteOrderMark)))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			// The anchor's name may be a secret that starts with *.
			if before, _, isAnchor := strings.Cut(err.Error(), "unknown anchor"); isAnchor {
				return nil, nil, 0, fmt.Errorf("%s: %sunknown anchor; put a value that starts with * in quotes", d.Path, before)
			}
			return nil, nil, 0, fmt.Errorf("%s: %w; correct the YAML, which is in UTF-8 and indented with spaces, never tabs", d.Path, err)
		}
		if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
			continue
		}
		showTemplates(&document)
		at, isJob := map[string][]string{"SparkApplication": {"spec"}, "ScheduledSparkApplication": {"spec", "template"}}[textOf(child(document.Content[0], "kind"))]
		switch {
		case !isJob:
			others++
		case root != nil:
			return nil, nil, 0, fmt.Errorf("%s:%d: this is a second SparkApplication; give one at a time", d.Path, document.Content[0].Line)
		case !fitsExpanded(&document, submit.MaxSettingsSize):
			return nil, nil, 0, fmt.Errorf("%s: with its aliases written out, it is larger than the limit of %d MiB; use fewer", d.Path, submit.MaxSettingsSize>>20)
		default:
			root, spec = document.Content[0], child(document.Content[0], at...)
		}
	}
	if spec == nil || spec.Kind != yaml.MappingNode {
		return nil, nil, 0, fmt.Errorf("%s holds no SparkApplication with a spec; a space file is for tune --space", d.Path)
	}
	return root, spec, others, nil
}

func (d *Document) readApplication() error {
	root, spec, others, err := d.findApplication()
	if err != nil {
		return err
	}
	d.Form, d.with, d.Version = SparkApplication, d.applicationWith, sparkconf.ParseVersion(textOf(child(spec, "sparkVersion")))
	d.Application, d.Class, d.Arguments = textOf(child(spec, "mainApplicationFile")), textOf(child(spec, "mainClass")), items(child(spec, "arguments"))
	d.language = map[string]string{python: python, rLanguage: rLanguage}[textOf(child(spec, "type"))]
	assign := func(key string, value *yaml.Node, via string) {
		if value != nil && value.Tag != "!!null" {
			d.Assign(submit.Assignment{Key: key, Value: textOf(value), File: d.Path, Line: value.Line, Via: via})
		}
	}
	d.Assign(submit.Assignment{Key: sparkconf.Master, Value: string(sparkconf.Kubernetes), Via: ViaOperator, Site: true},
		submit.Assignment{Key: sparkconf.DeployMode, Value: "cluster", Via: ViaOperator, Site: true})
	assign(sparkconf.AppName, child(root, "metadata", "name"), ViaObjectName)
	assign(namespaceKey, child(root, "metadata", "namespace"), "metadata.namespace")
	for _, section := range [][2]string{{"sparkConf", ""}, {"hadoopConf", "spark.hadoop."}} {
		for name, value := range fields(child(spec, section[0])) {
			assign(section[1]+name.Value, value, "")
			if value.Tag != "!!str" {
				d.Flaws = append(d.Flaws, submit.Flaw{Line: name.Line, Key: name.Value, Message: "the operator takes only strings in " + section[0] + "; put the value in quotes", Fatal: true})
			}
		}
	}
	dynamic := strings.EqualFold(textOf(child(spec, "dynamicAllocation", "enabled")), "true")
	if dynamic && child(spec, "dynamicAllocation", "shuffleTrackingEnabled") == nil {
		d.Assign(submit.Assignment{Key: sparkconf.ShuffleTracking, Value: "true", File: d.Path, Line: child(spec, "dynamicAllocation").Line, Via: "dynamicAllocation"})
	}
	for _, field := range specFields {
		value := child(spec, strings.Split(field.path, ".")...)
		// The operator passes this section on only if that is enabled.
		if !strings.HasPrefix(field.path, "dynamicAllocation.") || dynamic {
			assign(field.key, value, field.path)
		}
	}
	for name := range fields(child(root, "metadata")) {
		if name.Value != "name" && name.Value != "namespace" {
			d.Extras = append(d.Extras, "metadata."+name.Value)
		}
	}
	if schedule := child(root, "spec"); schedule != spec {
		for name, value := range fields(schedule) {
			if value != spec {
				d.Extras = append(d.Extras, "spec."+name.Value)
			}
		}
	}
	d.noteExtras(spec, "")
	if others > 0 {
		d.Extras = append(d.Extras, "the file's other YAML documents")
	}
	return nil
}

// noteExtras names the fields of a section of the spec that are not read.
func (d *Document) noteExtras(node *yaml.Node, prefix string) {
	var known, sections []string
	if prefix == "" {
		sections = []string{"driver", "executor", "deps", "dynamicAllocation"}
		known = append([]string{"type", "sparkVersion", "mainApplicationFile", "mainClass", "arguments", "sparkConf", "hadoopConf"}, sections...)
	}
	for _, field := range specFields {
		if name, inside := strings.CutPrefix(field.path, prefix); inside && !strings.Contains(name, ".") {
			known = append(known, name)
		}
	}
	for name, value := range fields(node) {
		if slices.Contains(sections, name.Value) {
			d.noteExtras(value, name.Value+".")
		} else if !slices.Contains(known, name.Value) {
			d.Extras = append(d.Extras, "spec."+prefix+name.Value)
			d.noteTypo(name.Line, prefix, name.Value, known)
		}
	}
}
