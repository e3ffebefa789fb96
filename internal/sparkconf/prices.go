package sparkconf

// Prices are what an hour of a core and an hour of a GiB cost, in any one currency. Without them,
// a core costs as much as 8 GiB.
type Prices struct {
	Core float64 `json:"core"`
	GiB  float64 `json:"gib"`
}

// Cost puts cores and memory on one scale.
func (p Prices) Cost(cores, gib float64) float64 {
	if p == (Prices{}) {
		return cores + gib/8
	}
	return p.Core*cores + p.GiB*gib
}

// Cost is what cores and memory cost without prices, in cores.
func Cost(cores, gib float64) float64 { return Prices{}.Cost(cores, gib) }

// Rate is the cost of holding a layout for a unit of time.
func (p Prices) Rate(layout Layout) float64 { return p.Cost(layout.Cores, layout.Bytes/GiB) }
