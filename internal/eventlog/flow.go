package eventlog

import "strings"

// dataFlow is a plan's scans and joins, with the ids of the metrics that will give their sizes.
type dataFlow struct {
	scans []scanRef
	joins []joinRef
}

type scanRef struct {
	name         string
	files, bytes metricID
}

type joinRef struct {
	operator, kind string
	left, right    sideRef
}

type sideRef struct {
	bytes, rows metricID
	broadcast   bool
	fileBytes   []metricID
}

var joinType = pattern(`\b(Inner|Cross|(?:Left|Right|Full)Outer|Left(?:Semi|Anti|Single)|ExistenceJoin)(?:[,(]|$)`)

func flowOf(plan *planNode) (flow dataFlow) {
	seen := map[metricID]bool{}
	plan.walk(func(n *planNode) bool {
		if n.id != 0 && seen[n.id] {
			return false
		}
		seen[n.id] = true
		switch {
		case n.readsFiles():
			flow.scans = append(flow.scans, scanRef{n.name, n.files, n.bytes})
		case n.isJoin() && len(n.children) >= 2:
			join := joinRef{operator: n.operator(), kind: "Inner", left: sideOf(n.children[0]), right: sideOf(n.children[1])}
			if match := joinType().FindSubmatch(n.text); match != nil {
				join.kind = string(match[1])
			}
			flow.joins = append(flow.joins, join)
		}
		return true
	})
	return flow
}

func (n *planNode) readsFiles() bool {
	return n.isScan() && (n.files != 0 || hasAnyPrefix(n.name, "Scan hive", "BatchScan", "GpuBatchScan"))
}

func sideOf(n *planNode) sideRef {
	n = n.unwrap()
	if strings.HasSuffix(n.name, "Sort") && len(n.children) > 0 {
		n = n.children[0].unwrap()
	}
	if !strings.Contains(n.operator(), "Exchange") {
		return sideRef{}
	}
	side := sideRef{bytes: n.bytes, rows: n.rows, broadcast: strings.Contains(n.name, "Broadcast")}
	n.walk(func(below *planNode) bool {
		if below.readsFiles() {
			side.fileBytes = append(side.fileBytes, below.bytes)
		}
		return !below.isSubquery()
	})
	return side
}

func (f dataFlow) measure(values map[int64]int64) (scans []Scan, joins []Join) {
	for _, s := range f.scans {
		scans = append(scans, Scan{Name: s.name, Files: s.files.in(values), Bytes: s.bytes.in(values)})
	}
	for _, j := range f.joins {
		joins = append(joins, Join{Operator: j.operator, Type: j.kind, Left: j.left.measure(values), Right: j.right.measure(values)})
	}
	return scans, joins
}

func (s sideRef) measure(values map[int64]int64) JoinSide {
	side := JoinSide{Bytes: s.bytes.in(values), Rows: s.rows.in(values), Broadcast: s.broadcast}
	for _, id := range s.fileBytes {
		side.FileBytes += id.in(values)
	}
	return side
}

// metricValues are the totals so far of some SQL metrics.
type metricValues []metricValue

type metricValue struct{ id, value int64 }

func (values metricValues) apply(b *builder) {
	for _, v := range values {
		if v.value > b.metrics[v.id] {
			b.metrics[v.id] = v.value
		}
	}
}

// driverMetrics reads what the driver measured: the files that it listed and the tables that it broadcast.
func (d *decoder) driverMetrics() (values metricValues) {
	for range d.field("accumUpdates") {
		for range d.items() {
			var pair [2]int64
			for i := range d.items() {
				if i < len(pair) {
					pair[i] = d.int64()
				}
			}
			values = append(values, metricValue{pair[0], pair[1]})
		}
	}
	return values
}

// exchangeMetrics picks the sizes of shuffles from a stage's accumulables, where its tasks' are added up.
func (d *decoder) exchangeMetrics() (values metricValues) {
	for range d.items() {
		var (
			v      metricValue
			wanted bool
		)
		for key := range d.fields() {
			switch string(key) {
			case "ID":
				v.id = d.int64()
			case "Name":
				wanted = hasAnyPrefix(d.string(), "data size", "shuffle records written")
			case "Value":
				v.value, _ = d.numeral()
			}
		}
		if wanted {
			values = append(values, v)
		}
	}
	return values
}
