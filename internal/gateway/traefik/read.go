package traefik

import (
	"time"

	"ratescope/internal/gateway/traefik/probing"
)

var Read, Recognise = probing.Read, probing.Recognise

const maxPeriod = 366 * 24 * time.Hour

var habits = probing.Habits
