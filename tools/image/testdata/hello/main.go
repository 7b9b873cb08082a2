// Command hello stands in for azscaler, which takes minutes to cross-compile.
package main

func main() { println("hello") }
