package eventlog

import (
	"bytes"
	"regexp"
	"strings"
)

var (
	saveMode = pattern(`, (Overwrite|Append|ErrorIfExists|Ignore)\b`)
	// The flags are "overwrite" and "if the partition does not exist".
	hiveFlags = pattern(`, (true|false), (?:true|false)\b`)
	viewKind  = pattern(`, (?:Local|Global)?(TempView|PersistedView)\b`)
	// The flags are "temporary", "if it does not exist" and "replace".
	functionFlags = pattern(`(?m), (true|false), (?:true|false), (?:true|false)$`)
	hiveDirectory = pattern(`Location: ([^,)]+)`)
	noopSink      = pattern(`[ ,]Noop(Streaming)?Write]?$|org\.apache\.spark\.sql\.execution\.datasources\.noop\.Noop`)
)

// effectOf decides what a plan does. Safety rules rest on it, so whatever it does not recognise writes.
// The description is the plan as EXPLAIN prints it, which alone shows the arguments of most commands.
func effectOf(plan *planNode, description []byte) (effect Effect, target string) {
	top := plan.unwrap()
	top.walk(func(n *planNode) bool {
		// Commands run at the top. Lower down, only a name that sounds like a write is suspect.
		if !n.soundsLikeWrite() && (n != top || n.isQueryOperator()) {
			return true
		}
		if e, t := commandEffect(n, description); e > effect {
			effect, target = e, t
		}
		description = nil // It can vouch for one command only.
		return false
	})
	return effect, target
}

func (n *planNode) soundsLikeWrite() bool {
	name := n.operator()
	return name == "Execute" || !strings.HasPrefix(name, "AppendColumns") && containsAny(name,
		"Write", "Overwrite", "Append", "Insert", "Replace", "Delete", "Update", "MergeInto", "MergeRows",
		"Create", "Drop", "Alter", "Truncate", "Rename", "Command")
}

// isQueryOperator matches by part of the name, so that a vendor's GpuProject or PhotonSort is known too.
func (n *planNode) isQueryOperator() bool {
	name := n.operator()
	if len(n.children) == 0 {
		return n.isScan() || name == "Range" || name == "GpuRange" || name == "EmptyRelation"
	}
	return n.isJoin() || containsAny(name,
		"Scan", "Project", "Filter", "Agg", "Sort", "Limit", "TopK", "CollectTail", "CollectMetrics", "Exchange",
		"Window", "Union", "Generate", "Expand", "Sample", "Coalesce", "Object", "Map", "CoGroup", "AppendColumns",
		"Python", "Pandas", "Arrow", "ScriptTransformation", "AttachDistributedSequence", "Sessions")
}

func commandEffect(n *planNode, description []byte) (Effect, string) {
	command := before(strings.TrimPrefix(n.name, "Execute "), " ")
	_, arguments, _ := bytes.Cut(n.text, []byte(command+" "))
	firstArgument, _, _ := bytes.Cut(arguments, []byte(", "))

	switch strings.TrimPrefix(command, "Gpu") {
	case "InsertIntoHadoopFsRelationCommand":
		return overwritesIf(everyMatchIs(saveMode(), arguments, "Overwrite")), string(firstArgument)
	case "InsertIntoHiveTable":
		return overwritesIf(everyMatchIs(hiveFlags(), arguments, "true")), tableName(firstArgument)
	case "InsertIntoHiveDirCommand", "InsertIntoDataSourceDirCommand":
		// INSERT OVERWRITE DIRECTORY has no form that appends.
		if match := hiveDirectory().FindSubmatch(arguments); match != nil {
			return Overwrites, string(match[1])
		}
		return Overwrites, ""
	case "CreateDataSourceTableAsSelectCommand":
		return Writes, tableName(firstArgument)
	case "AppendData", "OverwriteByExpression", "WriteToDataSourceV2":
		return readsIf(noopSink().Match(n.text)), ""
	case "CreateViewCommand":
		return readsIf(everyMatchIs(viewKind(), description, "TempView")), ""
	case "CreateFunctionCommand":
		return readsIf(everyMatchIs(functionFlags(), description, "true")), ""
	}
	return readsIf(endsWithSession(command)), ""
}

func endsWithSession(command string) bool {
	switch strings.TrimSuffix(command, "Command") {
	case "CommandResult", "Explain", "Set", "Reset", "SetCatalog", "SetNamespace", "SetDatabase",
		"SetCatalogAndNamespace", "CreateTempViewUsing", "DropTempView", "CreateVariable", "SetVariable",
		"DropVariable", "CacheTable", "CacheTableAsSelect", "UncacheTable", "ClearCache", "RefreshTable",
		"RefreshResource", "RefreshFunction", "AddJar", "AddJars", "AddFile", "AddFiles", "AddArchives",
		"ListJars", "ListFiles", "ListArchives":
		return true
	}
	return hasAnyPrefix(command, "Show", "Describe")
}

// everyMatchIs asks for agreement, so that a path or column that looks like the argument can only
// make the answer more cautious.
func everyMatchIs(argument *regexp.Regexp, text []byte, want string) bool {
	matches := argument.FindAllSubmatch(text, -1)
	for _, match := range matches {
		if string(match[1]) != want {
			return false
		}
	}
	return len(matches) > 0
}

func tableName(quoted []byte) string { return strings.ReplaceAll(string(quoted), "`", "") }

func overwritesIf(proven bool) Effect {
	if proven {
		return Overwrites
	}
	return Writes
}

func readsIf(proven bool) Effect {
	if proven {
		return Reads
	}
	return Writes
}
