package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// LargestWorker asks a standalone master's web page, at a host and port, for the most that one executor can be given.
func LargestWorker(ctx context.Context, address string) (largest sparkconf.Caps, err error) {
	const patience, mostBytes = 3 * time.Second, 64 << 20
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/json/", nil)
	if err != nil {
		return largest, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return largest, err
	}
	defer response.Body.Close()
	var state struct {
		Workers []struct {
			Cores, Memory float64
			State         string
		}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, mostBytes)).Decode(&state); err != nil {
		return largest, fmt.Errorf("%s answered %q, and not as a master does", request.URL, response.Status)
	}
	for _, worker := range state.Workers {
		if worker.State == "ALIVE" {
			largest.ContainerCores, largest.ContainerBytes = max(largest.ContainerCores, worker.Cores), max(largest.ContainerBytes, worker.Memory*sparkconf.MiB)
		}
	}
	return largest, nil
}
