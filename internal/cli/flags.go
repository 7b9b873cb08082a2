package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
)

// manifestFlags are the flags of the commands that read manifests.
type manifestFlags struct {
	paths     []string
	namespace string
}

func (f *manifestFlags) addTo(cmd *cobra.Command, namespaceUsage string) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, "a manifest `file`, a folder of them, or - for standard input; may be repeated")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", namespaceUsage)
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // It fails only for a flag that does not exist.
	completeWith(cmd, "namespace")
}

func (f *manifestFlags) checkNamespace() error {
	if f.namespace != "" && len(validation.IsDNS1123Label(f.namespace)) > 0 {
		return fmt.Errorf("--namespace is %q, but must be the name of a Kubernetes namespace", f.namespace)
	}
	return nil
}

// onlyFlags catches what a shell makes of -f *.yaml.
func onlyFlags(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%q is one argument too many; give each file its own -f, or name their folder", args[0])
	}
	return nil
}

// completeWith offers a shell these values for a flag, and no file names.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
