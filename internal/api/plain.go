package api

import "ratescope/internal/edit"

func init() { register("scenario.plain", edit.Plain) }
