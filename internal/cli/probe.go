package cli

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"
)

// newProbeCommand is for "helm test": the image has no shell and no curl.
func newProbeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "probe URL",
		Short:  "Succeed if the URL answers 200",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := http.NewRequestWithContext(cmd.Context(), http.MethodGet, args[0], nil)
			if err != nil {
				return usageError{err}
			}
			// The scaler is in the cluster, so no proxy applies.
			client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s answered %s: %s", args[0], response.Status, body)
			}
			fmt.Fprintln(cmd.OutOrStdout(), args[0], "is ready")
			return nil
		},
	}
}
